package remote

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-smtp"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/testkit/mailtest"
)

// signIns signs in to IMAP, and to submission both with TLS and with STARTTLS.
func (r *rig) signIns() []action.Decision {
	_, d := r.reader().try(0)
	decisions := []action.Decision{d}
	for _, origin := range []string{r.SMTPS, r.SMTP} {
		decisions = append(decisions, r.check(origin))
	}
	return decisions
}

func (r *rig) check(origin string) action.Decision {
	server := r.server(origin)
	return r.under(func(ctx context.Context, p engine.Permit) error { return server.Check(ctx, p, envelope) })
}

func TestAPasswordSignsInWithWhatTheServerOffers(t *testing.T) {
	for _, mechanism := range []string{"PLAIN", "LOGIN"} {
		t.Run(mechanism, func(t *testing.T) {
			r := newRig(t, mailtest.Script{Mechanisms: []string{mechanism}})
			for _, d := range r.signIns() {
				ended(t, d, "done", "")
			}
			equal(t, "sign-ins", r.Logins(), []string{mailtest.Password, mailtest.Password, mailtest.Password})
			equal(t, "messages that a check sent", len(r.Accepted()), 0)
		})
	}
}

func TestEachConnectionGetsAFreshToken(t *testing.T) {
	r := newRig(t, mailtest.Script{Mechanisms: []string{"XOAUTH2"}, ValidToken: func(string) bool { return true }})
	r.access.Password, r.access.Tokens = "", new(tokens)
	for _, d := range r.signIns() {
		ended(t, d, "done", "")
	}
	equal(t, "sign-ins", r.Logins(), []string{"token-1", "token-2", "token-3"})
	equal(t, "origins", r.server(r.IMAPS).Origins(), []string{r.IMAPS, "https://tokens.example"})
}

// A list that fails for good ends a run that has just begun. A send that did would lose its reply.
func TestARefusedSignInSaysWhatToMendAndClosesNoReply(t *testing.T) {
	for advice, change := range map[string]func(*Access){
		"app password":    func(a *Access) { a.Password = "a wrong passphrase" },
		"writ login mail": func(a *Access) { a.Password, a.Tokens = "", new(tokens) },
	} {
		t.Run(advice, func(t *testing.T) {
			r := newRig(t, mailtest.Script{
				Mechanisms: []string{"PLAIN", "XOAUTH2"}, ValidToken: func(string) bool { return false },
			})
			change(&r.access)
			decisions := r.signIns()
			for i, want := range []string{"failed for good", "failed", "failed"} {
				ended(t, decisions[i], want, advice)
			}
			equal(t, "sign-ins", len(r.Logins()), 3)
		})
	}
}

// A list that fails for good is the one that the assistant repeats slowly.
func TestASignInThatOpensNoMailboxIsASetUpFault(t *testing.T) {
	for name, answer := range map[string]*imap.Error{
		"Microsoft": {Type: imap.StatusResponseTypeBad, Text: "User is authenticated but not connected."},
		"RFC 5530":  {Type: imap.StatusResponseTypeNo, Code: imap.ResponseCodeNoPerm, Text: "Access denied"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, mailtest.Script{})
			r.noMailbox = answer
			_, d := r.reader().try(0)
			ended(t, d, "failed for good", "check that IMAP is turned on")
			equal(t, "sign-ins", len(r.Logins()), 1)
		})
	}
}

func TestOnlyATryThatReachedNoServerIsUnsent(t *testing.T) {
	r := newRig(t, mailtest.Script{})
	unsent := func() (sent []bool) {
		for _, origin := range []string{r.SMTPS, r.SMTP} {
			r.under(func(ctx context.Context, p engine.Permit) error {
				sent = append(sent, errors.Is(r.server(origin).Check(ctx, p, envelope), engine.ErrNotSent))
				return nil
			})
		}
		return sent
	}
	r.access.Password = "a wrong passphrase"
	equal(t, "after a refused sign-in", unsent(), []bool{false, false})
	r.access.TLSName = "mail.example.net"
	equal(t, "after a failed handshake", unsent(), []bool{true, true})
}

func TestASpentSendingQuotaClosesNoReply(t *testing.T) {
	r := newRig(t, mailtest.Script{Answer: func(string) error {
		return &smtp.SMTPError{Code: 550, EnhancedCode: [3]int{5, 4, 5}, Message: "Daily user sending limit exceeded."}
	}})
	ended(t, r.check(r.SMTPS), "failed", "sending limit")
}

func TestNoPasswordGoesToAServerThatIsNotVerified(t *testing.T) {
	for name, change := range map[string]func(*Access){
		"an unknown authority": func(a *Access) { a.Client.RootCAs = nil },
		"another name":         func(a *Access) { a.TLSName = "mail.example.net" },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, mailtest.Script{})
			change(&r.access)
			decisions := r.signIns()
			for i, want := range []string{"failed for good", "failed", "failed"} {
				ended(t, decisions[i], want, "mail.ca_file")
			}
			equal(t, "sign-ins", len(r.Logins()), 0)
		})
	}
}

func TestNoPasswordGoesOutWithoutTLS(t *testing.T) {
	r := newRig(t, mailtest.Script{NoStartTLS: true})
	ended(t, r.check(r.SMTP), "failed", "no STARTTLS")
	ended(t, r.check(strings.Replace(r.SMTP, "smtp", "smtps", 1)), "failed", "does not speak TLS")
	equal(t, "sign-ins", len(r.Logins()), 0)
}

func TestAFaultyURLIsExplainedWithoutBeingQuoted(t *testing.T) {
	for url, want := range map[string]string{
		"imap://hunter2@mail.example":           "write imaps://USER@HOST",
		"imaps://ana:hunter2@mail.example":      "it holds a password",
		"imaps://ana:hunter2%zz@mail.example":   "write imaps://USER@HOST",
		"imaps://ana@mail.example/Work?hunter2": "a path or a query",
	} {
		_, err := NewServer(url, Access{Password: "x"}, "imaps")
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q", url, err, want)
		}
	}
}

func TestAUserMayBeAWholeAddress(t *testing.T) {
	for _, url := range []string{"smtp://ana@example.com@Mail.Example", "smtp://ana%40example.com@mail.example:587/"} {
		s, err := NewServer(url, Access{Password: "x", User: "other"}, "smtp")
		must(t, err)
		equal(t, url, s.access.User+" "+s.origin, "ana@example.com smtp://mail.example:587")
	}
}
