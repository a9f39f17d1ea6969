package hook_test

import (
	"strings"
	"testing"

	"github.com/writ-engine/writ/internal/ingress/hook"
)

func TestAHostIsKnownFromItsCommand(t *testing.T) {
	for command, want := range map[string]string{
		"claude -p go": "claude-code", "/opt/bin/codex": "codex", "env A=b gemini": "gemini", "openclaw": "openclaw",
		"npx -y @openai/codex@1.2": "codex", "sh -c claude": "", "echo claude": "", "env": "",
	} {
		if got := hook.HostOf(strings.Fields(command)).Name; got != want {
			t.Errorf("%s: got %q", command, got)
		}
	}
}
