package parent

import (
	"context"
	"io"
	"net"
	"path/filepath"
	"strings"
	"testing"

	"github.com/writ-engine/writ/internal/ingress/hook"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

func TestTheSocketAnswersOnlyHooksAndTheGateway(t *testing.T) {
	address := &net.UnixAddr{Name: filepath.Join(t.TempDir(), "s")}
	l, err := net.ListenUnix("unix", address)
	enginetest.Must(t, err)
	go Server{Hook: func(_ context.Context, call hook.Call) (hook.Answer, error) {
		return hook.Answer{Do: map[bool]string{true: hook.Ask, false: hook.Block}[call.Asks], Reason: call.Tool}, nil
	}}.Serve(t.Context(), l)

	const call = `{"hook_event_name": "PreToolUse", "session_id": "s", "cwd": "/", "tool_name": "Bash", "tool_input": {}}`
	for sent, want := range map[string]string{
		`{"host": "claude-code"}` + "\n" + call:                     `{"do":"ask","reason":"Bash"}`,
		`{"host": "claude-code", "unattended": true}` + "\n" + call: `{"do":"block","reason":"Bash"}`,
		`{"host": "codex"}` + "\n[":                                 "not a host's JSON",
		`{"approve": "abc"}` + "\n" + call:                          "not one that Writ knows",
		`{"gateway": true}` + "\n":                                  "names no MCP server",
		"GET /v1/approvals HTTP/1.0\n":                              "only for",
	} {
		conn, err := net.DialUnix("unix", nil, address)
		enginetest.Must(t, err)
		_, err = io.WriteString(conn, sent)
		enginetest.Must(t, err)
		_ = conn.CloseWrite() // it may have answered already
		if got, _ := io.ReadAll(conn); !strings.Contains(string(got), want) {
			t.Errorf("%q: got %s", sent, got)
		}
		_ = conn.Close()
	}
}
