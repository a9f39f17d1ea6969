package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

// A sufferer is a `writ submit` that runs on while its ledger fails.
type sufferer struct {
	*site
	pid    int
	ledger string
	in     io.Writer
	out    *json.Decoder
}

func newSufferer(t *testing.T) *sufferer {
	s := &sufferer{site: newSite(t, released())}
	cmd := s.command("submit")
	in, err := cmd.StdinPipe()
	must(t, err)
	out, err := cmd.StdoutPipe()
	must(t, err)
	started := make(chan error)
	go func() {
		// Root may write any file unless it gives that up. The thread that did so ends with this goroutine.
		runtime.LockOSThread()
		_ = unix.Prctl(unix.PR_CAPBSET_DROP, unix.CAP_DAC_OVERRIDE, 0, 0, 0)
		started <- cmd.Start()
	}()
	must(t, <-started)
	t.Cleanup(func() { _ = cmd.Wait() }) // the test's end has killed it
	s.pid, s.ledger, s.in, s.out = cmd.Process.Pid, filepath.Join(s.dir, "state", "writ.db"), in, json.NewDecoder(out)
	return s
}

func (s *sufferer) propose(key string) (d action.Decision) {
	_, err := fmt.Fprint(s.in, s.note(key))
	must(s.t, err)
	must(s.t, s.out.Decode(&d))
	return d
}

func (s *sufferer) limitFiles(size uint64) {
	must(s.t, unix.Prlimit(s.pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: unix.RLIM_INFINITY}, nil))
}

func TestALedgerThatFailsDeniesWithItsCauseUntilThatIsGone(t *testing.T) {
	t.Parallel()
	for cause, strike := range map[string]func(*sufferer) (fix func()){
		"disk is full": func(s *sufferer) func() {
			s.limitFiles(1)
			return func() { s.limitFiles(unix.RLIM_INFINITY) }
		},
		"it is gone": func(s *sufferer) func() {
			must(s.t, os.Rename(s.ledger, s.ledger+".aside"))
			return func() { must(s.t, os.Rename(s.ledger+".aside", s.ledger)) }
		},
		"cannot be written": func(s *sufferer) func() {
			must(s.t, os.Rename(s.ledger, s.ledger+".aside")) // an open file would stay writable
			s.propose("two")
			must(s.t, os.Chmod(s.ledger+".aside", 0o400))
			must(s.t, os.Rename(s.ledger+".aside", s.ledger))
			return func() { must(s.t, os.Chmod(s.ledger, 0o600)) }
		},
		"it is damaged": func(s *sufferer) func() {
			enginetest.Exec(s.t, s.ledger, `PRAGMA wal_checkpoint(TRUNCATE)`)
			sound, err := os.ReadFile(s.ledger)
			must(s.t, err)
			must(s.t, os.WriteFile(s.ledger, append(sound[:4096:4096], bytes.Repeat([]byte{7}, len(sound)-4096)...), 0o600))
			return func() { must(s.t, os.WriteFile(s.ledger, sound, 0o600)) }
		},
		"kept its lock": func(s *sufferer) func() {
			db := enginetest.Connect(s.t, s.ledger)
			_, err := db.ExecContext(s.t.Context(), `BEGIN IMMEDIATE`)
			must(s.t, err)
			return func() { must(s.t, db.Close()) }
		},
	} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			s := newSufferer(t)
			first := s.propose("one")
			fix := strike(s)
			d := s.propose("two")
			if d.Verdict != action.Deny || !d.Because(action.RuleLedger) || !strings.Contains(d.Reasons[0].Message, cause) {
				t.Errorf("got %+v", d)
			}
			if n := s.requests.Load(); n != 1 {
				t.Errorf("the server got %d requests", n)
			}
			fix()
			if d := s.propose("two"); d.Outcome != action.Done || d.Repeat {
				t.Errorf("once the cause was gone: %+v", d)
			}
			if d := s.propose("one"); d.ID != first.ID || !d.Repeat {
				t.Errorf("the first key was forgotten: %+v", d)
			}
			s.verify(2)
		})
	}
}

func TestAServiceWritesNoSignInLinkToTheJournal(t *testing.T) {
	t.Parallel()
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	must(t, err)
	journal, stream := os.NewFile(uintptr(ends[0]), "journal"), os.NewFile(uintptr(ends[1]), "stream")
	defer journal.Close()
	s := newSite(t, released())
	cmd := s.command("serve", "--listen", "127.0.0.1:0")
	cmd.Env, cmd.Stdout = append(cmd.Env, "JOURNAL_STREAM=8:1"), stream
	must(t, errors.Join(cmd.Start(), stream.Close()))
	t.Cleanup(func() { _ = cmd.Wait() }) // the test's end has killed it
	if line, err := bufio.NewReader(journal).ReadString('\n'); line != "Sign in: run `writ token link`\n" {
		t.Errorf("got %q, %v", line, err)
	}
}
