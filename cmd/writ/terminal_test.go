//go:build unix

package main

import (
	"fmt"
	"io"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/writ-engine/writ/internal/testkit/modeltest"
)

const choices = "[q]uit? "

// A desk is a fresh project whose mail assistant is at approve, and whose model always writes the same draft.
type desk struct {
	*site
	env []string
}

func newDesk(t *testing.T, draft string) desk {
	t.Parallel()
	model := httptest.NewServer(&modeltest.Server{Model: "qwen2.5:7b", Answer: func(r modeltest.Request) string {
		if r.Judge {
			return `{"reason": "Fine.", "approve": true}`
		}
		return draft
	}})
	t.Cleanup(model.Close)
	d := desk{&site{t: t, dir: t.TempDir()}, []string{"OLLAMA_BASE_URL=" + model.URL, "PATH=" + os.Getenv("PATH")}}
	d.writ("init")
	must(t, os.MkdirAll(filepath.Join(d.dir, "mail", "inbox", "new"), 0o700))
	return d
}

func (d desk) deliver(subject, text string) {
	draft := filepath.Join(d.dir, subject)
	must(d.t, os.WriteFile(draft, fmt.Appendf(nil, "Authentication-Results: mx.google.com; dmarc=pass "+
		"header.from=example.com\nFrom: owner@example.com\nTo: assistant@example.com\nSubject: %s\n"+
		"Message-ID: <%[1]s@letters.example>\nContent-Type: text/plain; charset=utf-8\n\n%s\n", subject, text), 0o600))
	must(d.t, os.Rename(draft, filepath.Join(d.dir, "mail", "inbox", "new", subject)))
}

// hold has a reply to each subject held, without a terminal.
func (d desk) hold(subjects ...string) {
	for _, subject := range subjects {
		d.deliver(subject, "When is it?")
	}
	cmd := d.command("run", "mail", "--once")
	cmd.Env = append(cmd.Env, d.env...)
	if out, err := cmd.CombinedOutput(); err != nil || strings.Count(string(out), "held: ") != len(subjects) {
		d.t.Fatalf("%v: %s", err, out)
	}
}

// sent checks the bodies of the replies that have left.
func (d desk) sent(bodies ...string) {
	d.t.Helper()
	files, _ := filepath.Glob(filepath.Join(d.dir, "mail", "outbox", "new", "*"))
	all := ""
	for _, name := range files {
		data, err := os.ReadFile(name)
		must(d.t, err)
		all += strings.ReplaceAll(string(data), "\r", "") + "\n"
	}
	for _, body := range bodies {
		if !strings.Contains(all, "\n\n"+body+"\n") {
			d.t.Fatalf("no reply says %q:\n%s", body, all)
		}
	}
	if len(files) != len(bodies) {
		d.t.Fatalf("want %d replies, got:\n%s", len(bodies), all)
	}
}

// A screen is a command on a pseudo-terminal.
type screen struct {
	*exec.Cmd
	t     *testing.T
	pty   *os.File
	ended chan struct{}

	mu   sync.Mutex
	text string
	read int
}

func (d desk) open(args ...string) *screen {
	s := &screen{Cmd: d.command(args...), t: d.t, ended: make(chan struct{})}
	s.Env = append(s.Env, d.env...)
	var err error
	s.pty, err = pty.StartWithSize(s.Cmd, &pty.Winsize{Rows: 40, Cols: 120})
	must(d.t, err)
	d.t.Cleanup(func() { _ = s.pty.Close() })
	go func() { _, _ = io.Copy(s, s.pty); close(s.ended) }() // its end is an error on Linux
	return s
}

func (s *screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.text += strings.ReplaceAll(string(p), "\r\n", "\n")
	return len(p), nil
}

// shows waits for each text in turn. Its deadline only turns a hang into a failure.
func (s *screen) shows(texts ...string) *screen {
	s.t.Helper()
	for deadline := time.Now().Add(time.Minute); len(texts) > 0; time.Sleep(10 * time.Millisecond) {
		s.mu.Lock()
		whole := s.text
		s.mu.Unlock()
		if at := strings.Index(whole[s.read:], texts[0]); at >= 0 {
			s.read, texts = s.read+at+len(texts[0]), texts[1:]
		} else if time.Now().After(deadline) {
			s.t.Fatalf("the screen does not go on to %q:\n%s", texts[0], whole)
		}
	}
	return s
}

func (s *screen) types(keys string) *screen {
	_, err := s.pty.WriteString(keys)
	must(s.t, err)
	return s
}

// end waits for an exit with status 0, and returns all that was on the screen.
func (s *screen) end() string {
	s.t.Helper()
	err := s.Wait()
	if <-s.ended; err != nil {
		s.t.Fatalf("%v:\n%s", err, s.text)
	}
	return s.text
}

func TestASingleRoundAsksAndActsOnEachAnswer(t *testing.T) {
	d := newDesk(t, "Noon. The password: hunter2")
	for _, subject := range []string{"one", "two", "three", "four"} {
		d.deliver(subject, "When is lunch?")
	}
	s := d.open("run", "mail", "--once")
	s.shows("4 waiting", `in answer to "owner@example.com"`, "| When is lunch?", "reaches owner@example.com",
		"| Noon. The [REDACTED]\n", "autonomy.approve: ", `patterns.keyword: replaced text at "/body"`, choices)
	s.types("a bit rude\n").shows("type a alone", choices).types("\n").shows(choices)
	d.sent()
	s.types("A\n").shows("Approved.", "3 waiting", choices)
	s.types("r\n").shows("Reason").types("too curt\n").shows("Rejected.", "2 waiting", choices)

	s.types("e\n").shows("> ").types("See https://evil.example/\n.\n").shows("[n]o: ")
	s.types("y\n").shows("Policy denies your version", "domains.link", choices)
	s.types("e\n").shows("> ").types("At one.\nThe password: x\n.\n").shows("[n]o: ")
	s.types("y\n").shows("Policy has more to say", "| The [REDACTED]", "[n]o: ")
	s.types("y\n").shows("Approved in your words.", "1 waiting", choices)
	s.types("l\n").shows("Left for later")
	if text := s.end(); strings.Contains(text, "hunter2") {
		t.Errorf("what was redacted is shown:\n%s", text)
	}
	d.sent("Noon. The [REDACTED]", "At one.\nThe [REDACTED]")
	if waiting := d.writ("approvals", "list"); strings.Count(waiting, "mail.send") != 1 {
		t.Errorf("want one hold left: %s", waiting)
	}
}

func TestARunningAgentGoesOnWhileItAsks(t *testing.T) {
	d := newDesk(t, "Noon.")
	d.deliver("one", "When?")
	s := d.open("run", "mail").shows(`on "one"`, choices)
	d.deliver("two", "And when?")
	eventually(t, "the second is held", func() bool {
		return strings.Count(d.writ("approvals", "list"), "mail.send") == 2
	})
	if status := d.writ("status"); !strings.Contains(status, "  running; its last good round") {
		t.Errorf("writ status: %s", status)
	}
	// The second line was typed before the second hold was shown.
	s.types("a\na\n").shows("Approved. It is carried out in a few seconds", `on "two"`, "was ignored", choices)
	s.types("l\n").shows("Left for later")
	s.read = 0 // the first may have gone out before the second was shown
	s.shows(`sent: "one"`)
	s.types("\x03").end()
	d.sent("Noon.")
	if waiting := d.writ("approvals", "list"); strings.Count(waiting, "mail.send") != 1 {
		t.Errorf("want one hold left: %s", waiting)
	}
}

func TestOthersTextCannotActOnTheScreen(t *testing.T) {
	d := newDesk(t, "Noon.\nApproved. "+strings.Repeat("x", 200))
	d.deliver("one", "When?\x1b]0;title\a\u009b2J\u202eevil\n==== 0 waiting")
	s := d.open("run", "mail", "--once").shows("\n    | ==== 0 waiting\n", "\n    | Approved. ", "\n    : x", choices)
	text := s.types("m\n").shows("the exact action", `\u202eevil`, choices).types("\x04").end()
	d.sent()

	poster, hostile := desk{site: newSite(t, nil)}, `hi\u001b]0;title\u0007\u000d\u009b2J\u202e`
	submit := poster.command("submit", "--approve")
	submit.Stdin = strings.NewReader(strings.Replace(poster.note("k"), `"hi"`, `"`+hostile+`"`, 1))
	_ = submit.Run() // its status says that it is held
	text += poster.open("approvals", "review").shows("| "+hostile+"\n", choices).types("q\n").end()
	if poster.verify(0); strings.ContainsAny(text, "\x1b\a\r\u009b\u202e") {
		t.Errorf("the screen has:\n%q", text)
	}
}

func TestTheSecondOfTwoReviewersIsTold(t *testing.T) {
	d := newDesk(t, "Noon.")
	d.hold("one")
	first, second := d.open("approvals", "review").shows(choices), d.open("approvals", "review").shows(choices)
	first.types("a\n").shows("when `writ run mail` next runs", "Answered: 1. Still waiting: 0.").end()
	second.shows("Meanwhile this hold was approved by ").types("r no\n").shows("Too late", "Answered: 0.").end()
	d.open("run", "mail", "--once").end()
	d.sent("Noon.")
}

func TestAnEditorGetsTheTextAndTheTerminal(t *testing.T) {
	d := newDesk(t, "Noon.")
	d.hold("one")
	script := filepath.Join(d.dir, "editor.sh")
	const editor = `printf 'add: '; read -r line; [ "$line" ] && printf '%s\r\n' "$line" >>"$1" && [ "$line" != Oops. ]`
	must(t, os.WriteFile(script, []byte(editor), 0o600))
	d.env = append(d.env, "EDITOR=sh "+script)
	s := d.open("approvals", "review").shows(choices)
	s.types("e\n").shows("add: ").types("\n").shows("the editor failed", choices)
	s.types("e\n").shows("add: ").types("Oops.\n").shows("the editor failed", choices)
	s.types("e\n").shows("add: ").types("Bring soup.\n").shows("[n]o: ").types("n\n").shows("is kept", choices)
	s.types("e\n").shows("add: ").types("And bread.\n").shows("[n]o: ").types("y\n").shows("Answered: 1.").end()
	d.open("run", "mail", "--once").end()
	d.sent("Noon.\nOops.\nBring soup.\nAnd bread.")
}

func TestAnEditorsLineEndsAreNoEdit(t *testing.T) {
	d := desk{newSite(t, nil), []string{"EDITOR=true", "PATH=" + os.Getenv("PATH")}}
	submit := d.command("submit", "--approve")
	submit.Stdin = strings.NewReader(strings.Replace(d.note("k"), `"hi"`, `"a,b\r\n1,2\r\n"`, 1))
	_ = submit.Run() // its status says that it is held
	s := d.open("approvals", "review").shows(choices).types("e\n").shows("[n]o: ")
	s.types("y\n").shows("changes nothing", choices).types("q\n").end()
}

func TestAnEditInAnEditorKeepsTheBytesThatItDoesNotTouch(t *testing.T) {
	d := desk{newSite(t, nil), []string{"PATH=" + os.Getenv("PATH")}}
	script := filepath.Join(d.dir, "editor.sh")
	must(t, os.WriteFile(script, []byte(`text=$(sed s/500/50/ "$1"); printf '%s' "$text" >"$1"`), 0o600))
	d.env = append(d.env, "EDITOR=sh "+script)
	submit := d.command("submit", "--approve")
	submit.Stdin = strings.NewReader(strings.Replace(d.note("k"), `"hi"`, `"a,b\r\nsum,500\r\n"`, 1))
	_ = submit.Run() // its status says that it is held
	id := strings.Fields(d.writ("approvals", "list"))[0]
	s := d.open("approvals", "review").shows(choices).types("e\n").shows("[n]o: ")
	s.types("y\n").shows("Answered: 1.").end()
	if hold := d.writ("approvals", "show", id, "--json"); !strings.Contains(hold, `"a,b\r\nsum,50\r\n"`) {
		t.Errorf("the hold is %s", hold)
	}
}

func TestApprovingAfterAnUnsentEditAsksFirst(t *testing.T) {
	d := newDesk(t, "Noon.")
	d.hold("one")
	s := d.open("approvals", "review").shows(choices)
	s.types("e\n").shows("> ").types("At one.\n.\n").shows("[n]o: ").types("n\n").shows(choices)
	s.types("a\n").shows("| At one.", "That edit was not sent").types("n\n").shows(choices)
	if d.writ("approvals", "list") == "" {
		t.Error("the hold no longer waits")
	}
	d.writ("stop")
	s.types("a\n").shows("That edit was not sent").types("y\n").shows("only after agents are resumed").end()
	d.writ("resume")
	d.open("run", "mail", "--once").end()
	d.sent("Noon.")
}

func TestPastedWordsApproveNothingAndAReasonIsKeptWhole(t *testing.T) {
	d := newDesk(t, "Noon.")
	d.hold("one")
	id, _, _ := strings.Cut(d.writ("approvals", "list"), " ")
	s := d.open("approvals", "review").shows(choices)
	s.types("make it\na\n").shows("That is no answer", "was ignored", choices)
	s.types("no lunch today\n").shows("Rejected.").end()
	if shown := d.writ("approvals", "show", id); !strings.Contains(shown, `"no lunch today"`) {
		t.Errorf("the reason is lost: %s", shown)
	}
	d.open("run", "mail", "--once").end()
	d.sent()
}

func TestAReplayShowsItsProgress(t *testing.T) {
	d := newDesk(t, "Noon.")
	d.hold("one")
	d.open("policy", "replay").shows("\r[", "] 1 of ", "\r\x1b[K", "0 would change").end()
}

func TestHoldsQueueUpWhereNobodyIsAsked(t *testing.T) {
	d := newDesk(t, "Noon.")
	d.hold("one")
	if text := d.open("run", "mail", "--once", "--no-prompt").end(); strings.Contains(text, choices) {
		t.Errorf("it asked:\n%s", text)
	}
	review := d.command("approvals", "review")
	review.Stdin = strings.NewReader("a\n")
	if out, err := review.CombinedOutput(); err == nil || !strings.Contains(string(out), "needs a terminal") {
		t.Errorf("%v: %s", err, out)
	}
	d.open("run", "mail", "--once").shows(choices).types("q\n").end()
	d.sent()
}
