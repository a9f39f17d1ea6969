package remote

import (
	"context"
	"strings"
	"testing"

	"github.com/emersion/go-smtp"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/testkit/mailtest"
)

const (
	owner, guest = "owner@example.com", "ana@example.org"
	reply        = "Subject: Re: Lunch\r\n\r\nAt noon.\r\n.\r\nThat dot is text.\r\n"
)

var envelope = Envelope{From: mailtest.User, Owners: []string{owner}, Guests: []string{guest}}

func (r *rig) submit(e Envelope, change func(context.Context) context.Context) (refused []string, d action.Decision) {
	r.effect.Writes = true
	server := r.server(r.SMTP)
	d = r.under(func(ctx context.Context, p engine.Permit) (err error) {
		refused, err = server.Submit(change(ctx), p, e, []byte(reply))
		return err
	})
	return refused, d
}

func same(ctx context.Context) context.Context { return ctx }

func TestTheOutcomeOfASendFollowsTheServersAnswer(t *testing.T) {
	later, never := &smtp.SMTPError{Code: 451, Message: "later"}, &smtp.SMTPError{Code: 550, Message: "never"}
	for name, c := range map[string]struct {
		step    string
		answer  error
		outcome string
		gets    []string
		refused int
	}{
		"accepted":                 {"", nil, "done", []string{owner, guest}, 0},
		"sender put off":           {"MAIL", later, "failed", nil, 0},
		"sender refused":           {"MAIL", never, "failed for good", nil, 0},
		"cut before the message":   {"RCPT " + guest, mailtest.ErrHangUp, "failed", nil, 0},
		"owner refused":            {"RCPT " + owner, never, "failed for good", nil, 0},
		"guest put off":            {"RCPT " + guest, later, "failed", nil, 0},
		"guest refused":            {"RCPT " + guest, never, "done", []string{owner}, 1},
		"message put off":          {"DATA", later, "failed", nil, 0},
		"message refused":          {"DATA", never, "failed for good", nil, 0},
		"cut after the final dot":  {"DATA", mailtest.ErrHangUp, "unknown", []string{owner, guest}, 0},
		"an odd answer to the dot": {"DATA", &smtp.SMTPError{Code: 354, Message: "go on"}, "unknown", nil, 0},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, mailtest.Script{Answer: func(step string) error {
				return map[string]error{c.step: c.answer}[step]
			}})
			refused, d := r.submit(envelope, same)
			ended(t, d, c.outcome, "")
			var want []mailtest.Mail
			if c.gets != nil {
				want = append(want, mailtest.Mail{From: mailtest.User, To: c.gets, Data: reply})
			}
			equal(t, "what the server took", r.Accepted(), want)
			equal(t, "warnings that name the guest", strings.Count(strings.Join(refused, " "), guest), c.refused)
			equal(t, "sign-ins", len(r.Logins()), 1)
		})
	}
}

func TestAnInterruptionIsUnsentBeforeTheDotAndWaitsForTheVerdictAfterIt(t *testing.T) {
	for step, want := range map[string]struct {
		outcome string
		taken   int
	}{"MAIL": {"failed", 0}, "DATA": {"done", 1}} {
		t.Run(step, func(t *testing.T) {
			interrupted, interrupt := context.WithCancel(t.Context())
			defer interrupt()
			r := newRig(t, mailtest.Script{Answer: func(at string) error {
				if at == step {
					interrupt()
				} else if interrupted.Err() != nil {
					<-t.Context().Done() // only the client can end this
				}
				return nil
			}})
			_, d := r.submit(envelope, func(context.Context) context.Context { return interrupted })
			ended(t, d, want.outcome, "")
			equal(t, "messages taken", len(r.Accepted()), want.taken)
		})
	}
}

func TestAnAddressThatTheServerCannotCarryIsRefused(t *testing.T) {
	r := newRig(t, mailtest.Script{})
	_, d := r.submit(Envelope{From: mailtest.User, Owners: []string{"jörg@example.com"}}, same)
	ended(t, d, "failed for good", "outside ASCII")
	equal(t, "messages taken", len(r.Accepted()), 0)
}
