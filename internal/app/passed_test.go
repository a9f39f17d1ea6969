//go:build unix

package app_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/writ-engine/writ/engine/policy"
	"github.com/writ-engine/writ/internal/ingress/hook"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

func TestOnlyAPrivateNoteOfThisBuildAndBundleSparesTheChecks(t *testing.T) {
	d := newDesk(t)
	path := filepath.Join(d.dir, "state", "checked")
	read := func() string {
		note, err := os.ReadFile(path)
		enginetest.Must(t, err)
		return string(note)
	}
	d.want("ls", hook.Proceed, true)
	d.want("git reset --hard", hook.Ask, true)
	good := read()
	if info, err := os.Stat(path); err != nil || info.Mode() != 0o600 {
		t.Errorf("the note is %v: %v", info, err)
	}

	// Only a check finds this mistake.
	d.write("policies/rules/mine.rego",
		"package writ.rules.mine\ndeny contains {\"rule\": \"mine.typo\", \"message\": \"no\"} if input.actoin.kind\n")
	const refusal = "undefined ref: input.actoin"
	d.want("ls", refusal, false)
	if read() != good {
		t.Error("a bundle that does not load was noted")
	}
	digest, err := policy.DigestOf(os.DirFS(filepath.Join(d.dir, "policies")))
	enginetest.Must(t, err)
	build, _, _ := strings.Cut(good, " ")
	for _, note := range []string{"", digest, " " + digest, build, build + " " + digest[:60], "0" + build + " " + digest} {
		d.write("state/checked", note)
		d.want("ls", refusal, false)
	}
	d.write("state/checked", build+" "+digest)
	enginetest.Must(t, os.Chmod(path, 0o666))
	d.want("ls", refusal, false)
	enginetest.Must(t, os.Chmod(path, 0o600))
	d.want("ls", hook.Proceed, true)
	d.want("touch "+path, "grants.own_files", true)
}
