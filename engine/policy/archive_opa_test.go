//go:build servers

package policy_test

import (
	"crypto/rand"
	"crypto/rsa"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/writ-engine/writ/engine/policy"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
	"github.com/writ-engine/writ/policies"
)

func TestArchivesGoBothWaysWithStockOPA(t *testing.T) {
	dir := t.TempDir()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	enginetest.Must(t, err)
	private, public := enginetest.KeyPair(key)
	_, ours := packed(t, policy.Release{Revision: "17"}, private)
	enginetest.Must(t, os.CopyFS(filepath.Join(dir, "policies"), policies.FS()))
	// A default limit names an agent that this project does not have.
	enginetest.Must(t, os.WriteFile(filepath.Join(dir, "policies/settings/data.yaml"), []byte("agents: {}"), 0o600))
	for name, content := range map[string]string{"key.pem": private, "pub.pem": public, "ours.tar.gz": string(ours)} {
		enginetest.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	build := func(in, args string) []byte {
		output := filepath.Join(dir, "out.tar.gz")
		opa := exec.CommandContext(t.Context(), "opa", append([]string{"build", "-o", output, "-r", "18"},
			strings.Fields(strings.ReplaceAll(args, "DIR", dir))...)...)
		opa.Dir = filepath.Join(dir, in)
		if out, err := opa.CombinedOutput(); err != nil {
			t.Fatalf("opa build %s: %v: %s", args, err, out)
		}
		archive, err := os.ReadFile(output)
		enginetest.Must(t, err)
		return archive
	}
	for _, c := range []struct{ in, args, key string }{
		{".", "policies", ""},
		{".", "-b policies --signing-key key.pem", public},
		{".", "-b DIR/policies --signing-key key.pem --signing-alg PS384", public},
		{"policies", "-b . --signing-key ../key.pem", public},
		{"policies/base", "-b ../../policies --signing-key ../../key.pem", public},
		{".", "-b ours.tar.gz --verification-key pub.pem --signing-key key.pem", public},
	} {
		b := unpacked(t, build(c.in, c.args), c.key)
		if files := b.Files(); b.Release().Revision != "18" || !strings.Contains(files["base/rules/limits.rego"], "deny") ||
			!strings.Contains(files["base/data.json"], "mail_per_day") {
			t.Errorf("%s: the revision is %q, with %d files", c.args, b.Release().Revision, len(files))
		}
	}
}
