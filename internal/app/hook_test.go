//go:build unix

package app_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/writ-engine/writ/internal/app"
	"github.com/writ-engine/writ/internal/ingress/hook"
	"github.com/writ-engine/writ/internal/scaffold"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

// A desk is a project whose hooks a running Writ may answer.
type desk struct {
	t   *testing.T
	dir string
}

func newDesk(t *testing.T) desk {
	dir, err := os.MkdirTemp("", "writ") // a socket's path is short
	enginetest.Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	d := desk{t, filepath.Join(dir, "p")}
	enginetest.Must(t, scaffold.Init(d.dir, scaffold.Mailbox{}))
	return d
}

func (d desk) load() *app.Project {
	p, err := app.Load(app.Options{Config: filepath.Join(d.dir, "writ.yaml"), NoEnv: true})
	enginetest.Must(d.t, err)
	return p
}

func (d desk) write(name, text string) {
	enginetest.Must(d.t, os.WriteFile(filepath.Join(d.dir, name), []byte(text), 0o600))
}

// want runs a hook, and checks what it says and whether it used the ledger itself.
func (d desk) want(command, says string, alone bool) {
	d.t.Helper()
	input := fmt.Sprintf(`{"hook_event_name": "PreToolUse", "session_id": "s", "cwd": "/work", "tool_name": "Bash",
		"tool_input": {"command": %q}}`, command)
	call, err := hook.Find("claude-code").Read("", strings.NewReader(input))
	enginetest.Must(d.t, err)
	p, opened := d.load(), false
	p.Now = func() time.Time { opened = true; return time.Now() }
	ctx, cancel := context.WithTimeout(d.t.Context(), time.Minute)
	defer cancel()
	answer, err := p.AuthorizeCall(ctx, call, []byte(input), "", "claude-code")
	if said := fmt.Sprint(answer.Do, " ", answer.Reason, err); !strings.Contains(said, says) || opened != alone {
		d.t.Errorf("%s: got %q, alone: %t", command, said, opened)
	}
}

func TestARunningWritAnswersOnlyTheHooksThatWouldDecideTheSame(t *testing.T) {
	d := newDesk(t)
	const config = "bundle: policies\nagents: {claude-code: {autonomy: guarded}}\n# HOOK_SECRET\n"
	d.write("writ.yaml", config)
	live := &app.Live{Project: d.load()}
	var err error
	live.Ledger, err = live.OpenLedger(t.Context())
	enginetest.Must(t, err)
	defer live.Ledger.Close()
	stop := live.ServeHooks()
	d.want("ls", hook.Proceed, false)
	d.want("git reset --hard", hook.Ask, false)
	d.want("rm "+filepath.Join(d.dir, "state", "hook.sock"), "grants.own_files", false)

	// An edit counts at once, also if it keeps the file's size and time.
	const rule = "package writ.rules.mine\ndeny contains {\"rule\": \"mine.ls\", \"message\": \"no\"} if " +
		"input.action.params.arguments.command == \"ls\"\n"
	d.write("policies/rules/mine.rego", rule)
	d.want("ls", "mine.ls", false)
	file := filepath.Join(d.dir, "policies", "rules", "mine.rego")
	before, err := os.Stat(file)
	d.write("policies/rules/mine.rego", strings.ReplaceAll(rule, "ls", "id"))
	enginetest.Must(t, errors.Join(err, os.Chtimes(file, time.Time{}, before.ModTime())))
	d.want("id", "mine.id", true)
	d.write("policies/rules/mine.rego", "package")
	d.want("ls", "mine.rego:1: rego_parse_error", false) // alone, but before it needs the ledger
	d.write("policies/rules/mine.rego", rule)

	d.write("writ.yaml", config+"# another\n")
	d.want("pwd", hook.Proceed, true)
	d.write("writ.yaml", config)
	for _, variable := range []string{"HOOK_SECRET", "HOME", "TMPDIR", "CLAUDE_CONFIG_DIR"} {
		t.Run(variable, func(t *testing.T) {
			t.Setenv(variable, filepath.Dir(d.dir))
			desk{t, d.dir}.want("pwd", hook.Proceed, true)
		})
	}
	d.want("pwd", hook.Proceed, false)
	stop()
	d.want("pwd", hook.Proceed, true)
}

func TestAHookDecidesAloneWhileTheServerIsPaused(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	socket := filepath.Join(d.dir, "state", "hook.sock")
	l, err := net.ListenUnix("unix", &net.UnixAddr{Name: socket}) // and never accepts
	enginetest.Must(t, errors.Join(err, os.Chmod(socket, 0o600)))
	defer l.Close()
	d.want("ls", hook.Proceed, true)
}

func TestAHookThatHasAskedBlocksWithoutAnAnswer(t *testing.T) {
	d := newDesk(t)
	socket := filepath.Join(d.dir, "state", "hook.sock")
	l, err := net.ListenUnix("unix", &net.UnixAddr{Name: socket})
	enginetest.Must(t, errors.Join(err, os.Chmod(socket, 0o666))) // as another user would plant it
	go func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			_, _ = fmt.Fprintln(conn)
			_, _ = conn.Read(make([]byte, 1))
			_ = conn.Close()
		}
	}()
	d.want("ls", hook.Proceed, true)
	enginetest.Must(t, os.Chmod(socket, 0o600))
	d.want("ls", "gave no answer", false)
	l.SetUnlinkOnClose(false) // as after kill -9
	enginetest.Must(t, l.Close())
	d.want("ls", hook.Proceed, true)
}
