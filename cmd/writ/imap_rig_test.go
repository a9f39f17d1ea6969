package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/writ-engine/writ/internal/agent/mail"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
	"github.com/writ-engine/writ/internal/testkit/mailtest"
	"github.com/writ-engine/writ/internal/testkit/modeltest"
)

// An office is a project whose assistant runs as a process, on mail servers and a scripted model.
type office struct {
	t     *testing.T
	dir   string
	model *modeltest.Server
	env   []string
	run   *exec.Cmd // while the assistant runs
}

// newOffice takes writ.yaml without its model, and the agents' origins. Its folder has a ca.pem and a password.
func newOffice(t *testing.T, config, password string, mailOrigins, drafterOrigins []string) *office {
	o := &office{t: t, dir: t.TempDir()}
	enginetest.CreateLedger(t, o.dir)
	o.model = &modeltest.Server{Model: "scripted", Answer: func(r modeltest.Request) string {
		if r.Judge {
			return `{"reason": "Fine.", "approve": true}`
		}
		return "It is at noon."
	}}
	model := httptest.NewServer(o.model)
	t.Cleanup(model.Close)
	o.env = childEnv("WRIT_MODEL_URL="+model.URL, "WRIT_MODEL_NAME=scripted")
	must(t, os.CopyFS(o.path("policies"), enginetest.Bundle(t, fmt.Sprintf(
		"autonomy: {must_earn: false}\nlimits: {mail_per_sender: {max: 50}}\n"+
			"agents: {mail: {origins: [%s]}, mail-drafter: {origins: [%s]}}",
		strings.Join(mailOrigins, ", "), strings.Join(drafterOrigins, ", ")), nil)))
	for name, content := range map[string]string{
		"writ.yaml": "bundle: policies\nagents: {mail: {autonomy: guarded}}\n" + config,
		"ca.pem":    string(mailtest.Authority()), "password": password, "events": "", "log": "",
	} {
		must(t, os.WriteFile(o.path(name), []byte(content), 0o600))
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the assistant printed:\n%s%s", o.read("events"), o.read("log"))
		}
	})
	return o
}

func (o *office) path(name string) string { return filepath.Join(o.dir, name) }

func (o *office) read(name string) string {
	data, err := os.ReadFile(o.path(name))
	must(o.t, err)
	return string(data)
}

func (o *office) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(o.t.Context(), "writ", args...)
	cmd.Dir, cmd.Env = o.dir, o.env
	return cmd
}

// writ runs a command, checks its exit status and that it printed each of the parts, and returns all that it printed.
func (o *office) writ(args string, status int, parts ...string) string {
	o.t.Helper()
	cmd := o.command(strings.Fields(args)...)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status {
		o.t.Fatalf("writ %s: %v: %s", args, err, out)
	}
	holdsAll(o.t, "writ "+args, string(out), parts...)
	return string(out)
}

func holdsAll(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%s lacks %q:\n%s", what, part, text)
		}
	}
}

// start runs the assistant, and returns once it has a cursor.
func (o *office) start() {
	o.t.Helper()
	appendTo := func(name string) *os.File {
		f, err := os.OpenFile(o.path(name), os.O_APPEND|os.O_WRONLY, 0)
		must(o.t, err)
		o.t.Cleanup(func() { _ = f.Close() })
		return f
	}
	run := o.command("run", "mail", "--json")
	run.Stdout, run.Stderr = appendTo("events"), appendTo("log")
	must(o.t, run.Start())
	o.run = run
	o.t.Cleanup(func() { _ = run.Wait() }) // the test's context has ended it
	o.logs("first start on this mailbox")
}

func (o *office) stop() {
	o.t.Helper()
	must(o.t, o.run.Process.Signal(syscall.SIGTERM))
	must(o.t, o.run.Wait())
}

func (o *office) logs(text string) {
	o.t.Helper()
	eventually(o.t, "the assistant logs "+text, func() bool { return strings.Contains(o.read("log"), text) })
}

// told returns, for each event so far but deferrals, the subject, the status and the rules that objected.
func (o *office) told() (lines []string, events []mail.Event) {
	for line := range bytes.Lines([]byte(o.read("events"))) {
		var e mail.Event
		if json.Unmarshal(line, &e) != nil || e.Status == mail.Deferred { // the last line may not be whole yet
			continue
		}
		words := []string{e.Subject, e.Status}
		for _, r := range e.Decision.Reasons {
			words = append(words, r.Rule)
		}
		lines, events = append(lines, strings.Join(words, " ")), append(events, e)
	}
	return lines, events
}

// tells waits for so many events, and checks that these are all that there have been, in any order.
func (o *office) tells(want ...string) []mail.Event {
	o.t.Helper()
	eventually(o.t, fmt.Sprintf("the assistant tells of %q", want), func() bool {
		got, _ := o.told()
		return len(got) >= len(want)
	})
	got, events := o.told()
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		o.t.Fatalf("the assistant told of %q, want %q", got, want)
	}
	return events
}

// keepsOut checks that no secret is in the ledger, the output or a prompt.
func (o *office) keepsOut(secrets ...string) {
	o.t.Helper()
	seen := o.read("events") + o.read("log") + fmt.Sprint(o.model.Requests())
	files, err := filepath.Glob(o.path("state/*"))
	must(o.t, err)
	for _, file := range files {
		seen += o.read("state/" + filepath.Base(file))
	}
	for _, secret := range secrets {
		if strings.Contains(seen, secret) {
			o.t.Errorf("%q was stored or shown", secret)
		}
	}
}

// question is a message from the owner to the assistant at a domain. Its subject also names its Message-ID.
func question(domain, subject string) string {
	return fmt.Sprintf("From: owner@%[1]s\nTo: assistant@%[1]s\nSubject: %[2]s\nMessage-ID: <%[2]s@%[1]s>\n\n"+
		"When can we meet at the cafe?\n", domain, subject)
}
