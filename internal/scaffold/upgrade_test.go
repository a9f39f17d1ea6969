package scaffold

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

var must = enginetest.Must

func rule(name, version string) string {
	return "package writ.rules." + name + "\n\n# " + version + "\n"
}

func release(t *testing.T, settings string, versions map[string]string) fs.FS {
	files := map[string]string{}
	for name, version := range versions {
		files["rules/"+name+".rego"] = rule(name, version)
	}
	return enginetest.Bundle(t, settings, files)
}

func changes(p *Plan) (all []string) {
	for _, s := range p.Steps {
		all = append(all, s.Change+" "+strings.TrimSuffix(filepath.Base(s.File), ".rego"))
	}
	return all
}

func TestAnUpgradeLosesNoEdit(t *testing.T) {
	old := release(t, "", map[string]string{"both": "1", "crlf": "1", "dropped": "1", "edited": "1", "gone": "1"})
	newer := release(t, "limits: {fresh: {kinds: [web.search], per: agent, max: 1, window: 1h}}",
		map[string]string{"added": "2", "both": "2", "crlf": "2", "dropped": "1", "edited": "1", "taken": "2"})
	dir := filepath.Join(t.TempDir(), "policies")
	must(t, os.CopyFS(dir, old))
	must(t, Stamp(dir, old))
	must(t, os.Remove(filepath.Join(dir, "rules", "dropped.rego")))
	for name, text := range map[string]string{
		"both": rule("both", "mine"), "edited": rule("edited", "mine"), "own": rule("own", "mine"),
		"taken": rule("taken", "mine"), "crlf": strings.ReplaceAll(rule("crlf", "1"), "\n", "\r\n"),
	} {
		must(t, os.WriteFile(filepath.Join(dir, "rules", name+".rego"), []byte(text), 0o600))
	}
	want, err := read(os.DirFS(dir))
	must(t, err)
	upgrade := func(onConflict string, steps ...string) *Plan {
		t.Helper()
		p, err := Compare(dir, newer, onConflict)
		if must(t, err); !slices.Equal(changes(p), steps) {
			t.Fatalf("got %q, want %q", changes(p), steps)
		}
		must(t, p.Check(t.Context()))
		must(t, p.Apply())
		got, err := read(os.DirFS(dir))
		must(t, err)
		if want[Origin] = got[Origin]; !maps.Equal(got, want) {
			t.Fatalf("after %q, the files are %q", steps, slices.Sorted(maps.Keys(got)))
		}
		return p
	}

	delete(want, "rules/gone.rego")
	want["rules/added.rego"], want["rules/crlf.rego"] = rule("added", "2"), rule("crlf", "2")
	p := upgrade(Conflict, "add added", "conflict both", "update crlf", "keep dropped", "keep edited", "remove gone",
		"conflict taken")
	if !strings.Contains(p.Steps[1].Diff, "-# mine\n+# 2\n") ||
		fmt.Sprint(p.Settings) != "[limits.fresh: {kinds: [web.search], max: 1, per: agent, window: 1h}]" {
		t.Errorf("it shows %s and %q", p.Steps[1].Diff, p.Settings)
	}
	upgrade(Conflict, "conflict both", "keep dropped", "keep edited", "conflict taken")

	for _, name := range []string{"both", "taken"} {
		want["rules/"+name+".rego.orig"], want["rules/"+name+".rego"] = rule(name, "mine"), rule(name, "2")
	}
	upgrade(Replace, "replace both", "keep dropped", "keep edited", "replace taken")

	// Without the digests, every difference may be an edit.
	must(t, os.Remove(filepath.Join(dir, Origin)))
	want["rules/dropped.rego"] = rule("dropped", "1")
	upgrade(Conflict, "add dropped", "conflict edited")
	upgrade(Keep, "keep edited")
	upgrade(Conflict, "keep edited")
}
