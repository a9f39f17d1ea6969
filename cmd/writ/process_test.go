package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/app"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

const lease = 15 * time.Second

var must = enginetest.Must

// A site is a project whose default agent may make 50 requests a day to a server on loopback.
type site struct {
	t        *testing.T
	dir, url string
	requests atomic.Int64
}

// newSite makes a site whose server answers once release is closed.
func newSite(t *testing.T, release <-chan struct{}) *site {
	s := &site{t: t, dir: t.TempDir()}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // only then does the server notice a client that has left
		s.requests.Add(1)
		select {
		case <-release:
		case <-r.Context().Done():
		}
	}))
	t.Cleanup(server.Close)
	s.url = server.URL
	enginetest.CreateLedger(t, s.dir)
	s.configure(fmt.Sprintf(`
agents: {default: {origins: [%q], must_earn: false}}
limits: {notes: {kinds: [http.request], per: agent, max: 50, window: 24h}}`, s.url), nil, "")
	return s
}

func released() <-chan struct{} {
	release := make(chan struct{})
	close(release)
	return release
}

// configure writes the site's bundle, and its writ.yaml with more lines.
func (s *site) configure(settings string, files map[string]string, more string) {
	must(s.t, os.RemoveAll(filepath.Join(s.dir, "policies")))
	must(s.t, os.CopyFS(filepath.Join(s.dir, "policies"), enginetest.Bundle(s.t, settings, files)))
	config := "bundle: policies\nagents: {default: {autonomy: guarded}}\n" + more
	must(s.t, os.WriteFile(filepath.Join(s.dir, "writ.yaml"), []byte(config), 0o600))
}

func (s *site) note(key string) string {
	return fmt.Sprintf(`{"kind":"http.request","params":{"method":"POST","url":%q,"body":"hi"},"key":%q}`+"\n", s.url, key)
}

// A process is a running `writ submit`.
type process struct {
	*exec.Cmd
	t   *testing.T
	out bytes.Buffer
	log bytes.Buffer
}

func (s *site) submit(lines string) *process {
	p := &process{Cmd: exec.CommandContext(s.t.Context(), "writ", "submit"), t: s.t}
	p.Dir, p.Env, p.Stdin, p.Stdout, p.Stderr = s.dir, childEnv(), strings.NewReader(lines), &p.out, &p.log
	must(s.t, p.Start())
	return p
}

// end waits for the process, and returns its decisions and its exit status.
func (p *process) end() (decisions []action.Decision, status int) {
	if err := p.Wait(); p.ProcessState == nil {
		p.t.Fatal(err)
	}
	if p.log.Len() > 0 {
		p.t.Logf("stderr: %s", &p.log)
	}
	for line := range bytes.Lines(p.out.Bytes()) {
		var d action.Decision
		must(p.t, json.Unmarshal(line, &d))
		decisions = append(decisions, d)
	}
	return decisions, p.ProcessState.ExitCode()
}

// at opens the site in this process, with a clock that stands still.
func (s *site) at(now time.Time) (*engine.Agent, *ledger.Ledger) {
	return s.open(func() time.Time { return now })
}

func (s *site) open(clock func() time.Time) (*engine.Agent, *ledger.Ledger) {
	p, err := app.Load(app.Options{Config: filepath.Join(s.dir, "writ.yaml"), NoEnv: true})
	must(s.t, err)
	p.Now = clock
	l, err := p.OpenLedger(s.t.Context())
	must(s.t, err)
	s.t.Cleanup(func() { must(s.t, l.Close()) })
	e, err := p.Engine(s.t.Context(), l)
	must(s.t, err)
	return e.Agent("default", engine.Guarded), l
}

func (s *site) verify(requests int64) {
	s.t.Helper()
	if got := s.requests.Load(); got != requests {
		s.t.Errorf("the server got %d requests, want %d", got, requests)
	}
	_, l := s.at(time.Now())
	_, err := l.Verify(s.t.Context(), "")
	must(s.t, err)
}

// eventually waits for a condition. Its deadline only turns a hang into a failure with a name.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting until %s", what)
		}
	}
}

func TestFourProcessesShareOneLimit(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	s := newSite(t, release)
	var processes []*process
	for i := range 4 {
		var lines string
		for j := range 20 {
			lines += s.note(fmt.Sprint(i, "-", j))
		}
		processes = append(processes, s.submit(lines))
	}
	eventually(t, "all four are at work", func() bool { return s.requests.Load() >= 4 })
	close(release)

	var done, limited int
	for _, p := range processes {
		decisions, _ := p.end()
		for _, d := range decisions {
			switch {
			case d.Outcome == action.Done:
				done++
			case d.Because("limits.notes") && !d.RetryAt.IsZero():
				limited++
			default:
				t.Errorf("got %+v", d)
			}
		}
	}
	if done != 50 || limited != 30 {
		t.Errorf("%d were done and %d met the limit, want 50 and 30", done, limited)
	}
	s.verify(50)
}

func TestAWriteWhoseProcessWasKilledIsUnknownAndNeverResent(t *testing.T) {
	t.Parallel()
	s := newSite(t, nil)
	writer := s.submit(s.note("one"))
	eventually(t, "the request arrives", func() bool { return s.requests.Load() == 1 })
	must(t, writer.Process.Kill())
	writer.end()

	later, l := s.at(time.Now().Add(lease + time.Second))
	d := later.SubmitJSON(t.Context(), []byte(s.note("one")))
	summary, err := l.Summary(t.Context())
	must(t, err)
	if d.Outcome != action.Unknown || !d.Repeat || len(summary.Unknown) != 1 {
		t.Fatalf("got %+v, and the operator is shown %+v", d, summary.Unknown)
	}
	if again, exit := s.submit(s.note("one")).end(); again[0].ID != d.ID || again[0].Outcome != d.Outcome || exit != 1 {
		t.Errorf("another process got %+v and exit status %d", again, exit)
	}
	status := exec.CommandContext(t.Context(), "writ", "status")
	status.Dir, status.Env = s.dir, childEnv()
	if out, err := status.Output(); err != nil || !strings.Contains(string(out), "is held:\n  "+d.ID) {
		t.Errorf("writ status: %v: %s", err, out)
	}
	s.verify(1)
}

func TestAWriteThatALiveProcessCarriesOutStaysStarted(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	s := newSite(t, release)
	writer := s.submit(s.note("one"))
	eventually(t, "the request arrives", func() bool { return s.requests.Load() == 1 })

	// The first lease has lapsed by this clock, so only one that the writer has renewed can keep the write started.
	later, _ := s.at(time.Now().Add(lease + time.Second))
	eventually(t, "the lease is renewed", func() bool {
		d, _ := later.DecideJSON(t.Context(), []byte(s.note("one")))
		return d.Outcome == action.Started
	})
	if d := later.SubmitJSON(t.Context(), []byte(s.note("one"))); d.Outcome != action.Started || !d.Repeat {
		t.Errorf("a second proposal got %+v", d)
	}
	close(release)
	if decisions, status := writer.end(); decisions[0].Outcome != action.Done || status != 0 {
		t.Errorf("the writer got %+v and exit status %d", decisions, status)
	}
	s.verify(1)
}

func TestASignalEndsSubmitWithItsOutcomeOnRecord(t *testing.T) {
	t.Parallel()
	s := newSite(t, nil)
	writer := s.submit(s.note("one") + s.note("two"))
	eventually(t, "the request arrives", func() bool { return s.requests.Load() == 1 })
	must(t, writer.Process.Signal(syscall.SIGTERM))
	if decisions, status := writer.end(); len(decisions) != 1 || decisions[0].Outcome != action.Unknown || status != 1 {
		t.Errorf("got %+v and exit status %d", decisions, status)
	}
	if got := writer.log.String(); got != "writ: interrupted\n" {
		t.Errorf("it said %q", got)
	}
	s.verify(1)
}
