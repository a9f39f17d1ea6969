package mail_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/agent/mail"
	"github.com/writ-engine/writ/internal/app"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

const runnerArg = "be-a-runner"

// TestMain lets the test binary be a runner in a process of its own.
func TestMain(m *testing.M) {
	var err error
	switch {
	case len(os.Args) == 4 && os.Args[1] == runnerArg:
		err = runUntilKilled(os.Args[2], os.Args[3])
	case len(os.Args) == 3 && os.Args[1] == measuredArg:
		err = runMeasured(os.Args[2])
	default:
		os.Exit(m.Run())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// runUntilKilled runs the assistant once, and kills its own process at the nth reading of the clock. The ledger reads
// the clock as each transaction begins, so some n falls between any two of them. If it lives, it prints the readings.
func runUntilKilled(config, n string) error {
	p, err := app.Load(app.Options{Config: config, NoEnv: true})
	if err != nil {
		return err
	}
	var readings atomic.Int64
	p.Now = func() time.Time {
		if fmt.Sprint(readings.Add(1)) == n {
			self, err := os.FindProcess(os.Getpid())
			if err != nil || self.Kill() != nil {
				panic("the runner cannot kill itself")
			}
			time.Sleep(time.Hour)
		}
		return time.Now()
	}
	err = runOnce(p, func(mail.Event) {})
	fmt.Print(readings.Load())
	return err
}

func runOnce(p *app.Project, report func(mail.Event)) error {
	ctx := context.Background()
	l, err := p.OpenLedger(ctx)
	if err != nil {
		return err
	}
	a, err := p.MailAssistant(ctx, l, false)
	if err != nil {
		return err
	}
	a.Report = report
	return errors.Join(a.Once(ctx), l.Close())
}

// process makes a runner that is killed at the nth reading of its clock, or never if n is 0.
func (s *site) process(n int) *exec.Cmd {
	self, err := os.Executable()
	must(s.t, err)
	cmd := exec.CommandContext(s.t.Context(), self, runnerArg, s.path("writ.yaml"), strconv.Itoa(n))
	cmd.Env, cmd.Stderr = append(os.Environ(), "GORACE=atexit_sleep_ms=0"), os.Stderr
	return cmd
}

func TestAKillAtAnyStepGivesOneReply(t *testing.T) {
	t.Parallel()
	t.Run("from the inbox", func(t *testing.T) {
		t.Parallel()
		killAtEveryStep(t, func(t *testing.T) *site {
			s := newSite(t, options{})
			s.deliver(opening(ana))
			return s
		})
	})
	t.Run("from an approval", func(t *testing.T) {
		t.Parallel()
		killAtEveryStep(t, func(t *testing.T) *site {
			s, id := held(t)
			must(t, s.ledger.Approve(t.Context(), id, operator))
			return s
		})
	})
}

func killAtEveryStep(t *testing.T, prepare func(*testing.T) *site) {
	out, err := prepare(t).process(0).Output()
	must(t, err)
	readings, err := strconv.Atoi(string(out))
	must(t, err)

	var insideSend atomic.Int64
	t.Run("reading", func(t *testing.T) {
		for n := 1; n <= readings; n++ {
			t.Run(strconv.Itoa(n), func(t *testing.T) {
				t.Parallel()
				s := prepare(t)
				// A slow run renews leases, and so has more readings than a later one.
				if out, err := s.process(n).Output(); err != nil {
					equal(t, "the runner's end", err.Error(), "signal: killed")
				} else if made, _ := strconv.Atoi(string(out)); made >= n {
					t.Fatalf("the runner outlived reading %d", n)
				}
				if restart(t, s) == action.Unknown {
					insideSend.Add(1)
				}
			})
		}
	})
	if insideSend.Load() == 0 {
		t.Error("no kill fell inside the send")
	}
}

// restart checks what a later run makes of a killed one's work, and returns the outcome of the send.
func restart(t *testing.T, s *site) action.Outcome {
	s.pass(time.Minute)
	for range 2 {
		_, err := s.once()
		must(t, err)
	}
	// An admission that the kill cut off may have reached the mailbox, so it stays charged beside the one that follows.
	admissions := s.recorded(action.MailAdmit)
	equal(t, "more than one repeated admission", len(admissions) > 2, false)
	s.charged(float64(len(admissions)))
	_, err := s.ledger.Verify(t.Context(), "")
	must(t, err)

	var outcomes []action.Outcome
	for _, d := range s.recorded(action.MailSend) {
		if d.Verdict == action.Allow {
			outcomes = append(outcomes, d.Outcome)
		}
	}
	if slices.Equal(outcomes, []action.Outcome{action.Unknown}) {
		equal(t, "more than one reply", len(s.replies()) > 1, false)
		equal(t, "unknown writes shown", len(s.summary().Unknown), 1)
		contains(t, "retrying", fmt.Sprint(s.retry("open")), "never made twice")
		return action.Unknown
	}
	equal(t, "the sends", outcomes, []action.Outcome{action.Done})
	equal(t, "replies", len(s.replies()), 1)
	equal(t, "the reply", s.lastReply().body, answer)
	equal(t, "unfinished work", len(s.summary().Work), 0)
	return action.Done
}

func TestRunnersAtOnceGiveOneReplyToEachMessage(t *testing.T) {
	t.Parallel()
	for _, tier := range []engine.Tier{engine.Guarded, engine.Approve} {
		t.Run(string(tier), func(t *testing.T) {
			t.Parallel()
			s := newSite(t, options{tier: tier, config: "ledger: " + enginetest.Source(t)})
			s.deliver(opening(ana), followUp("d", ana), letter{id: "a"}, letter{id: "b"}, letter{id: "c"})
			together := func() {
				runners := []*exec.Cmd{s.process(0), s.process(0), s.process(0)}
				for _, r := range runners {
					must(t, r.Start())
				}
				for _, r := range runners {
					must(t, r.Wait())
				}
			}
			together()
			holds, err := s.ledger.Approvals(t.Context())
			must(t, err)
			equal(t, "holds and replies", len(holds)+len(s.replies()), 4)
			for _, h := range holds {
				must(t, s.ledger.Approve(t.Context(), h.ID, operator))
			}
			together()

			var answered []string
			for _, r := range s.replies() {
				answered = append(answered, strings.TrimSuffix(r.Get("In-Reply-To"), "@letters.example>"))
			}
			slices.Sort(answered)
			equal(t, "the answered messages", answered, []string{"<a", "<b", "<c", "<d"})
			s.did(4, 4, 4)
			s.charged(5)
			_, err = s.ledger.Verify(t.Context(), "")
			must(t, err)
		})
	}
}
