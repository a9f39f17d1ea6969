package mail_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/engine"
)

func TestMailWaitsWhileTheModelIsDown(t *testing.T) {
	t.Parallel()
	var down atomic.Bool
	down.Store(true)
	s := newSite(t, options{dialer: egress.Dialer{Connect: func(ctx context.Context, to netip.AddrPort) (net.Conn, error) {
		if down.Load() {
			return nil, errors.New("connection refused")
		}
		return new(net.Dialer).DialContext(ctx, "tcp", to.String())
	}}})
	s.deliver(opening())
	for range 2 {
		s.runBroken("check that the model server is running", "open deferred model.inspect failed")
	}
	contains(t, "the status", s.note("open"), "open: from "+owner, "connection refused")
	s.did(0, 0, 0)

	down.Store(false)
	s.run("open sent")
	s.did(1, 1, 1)
	s.charged(1)
}

func TestMailThatWaitedTooLongIsNotAnswered(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{})
	s.down.Store(true)
	s.deliver(opening())
	s.runBroken("server busy", "open deferred model.inspect failed")
	s.down.Store(false)
	s.pass(49 * time.Hour)
	s.run("open closed mail.too_old")
	s.did(0, 0, 0)

	s.settings = "mail: {max_age: 3d}"
	s.start()
	must(t, s.retry("open"))
	s.run("open sent")
}

func TestAModelThatIsNotLocalIsNeverPromptedAndRetryRecovers(t *testing.T) {
	t.Parallel()
	const far, grant = "http://models.example", `{origins: ["http://models.example"]}`
	for name, c := range map[string]struct {
		options
		remote     bool
		want, note string
	}{
		"cloud name":  {options{modelName: "big:120b-cloud"}, false, "domains.cloud_model", "forward prompts"},
		"cloud entry": {options{}, true, "domains.cloud_model", "forward prompts"},
		"other host":  {options{modelURL: far}, false, "domains.origin", far},
		"private address behind a name": {
			options{modelURL: far, settings: "agents: {mail: " + grant + ", mail-drafter: " + grant + "}"},
			false, "model.inspect failed", "not a public address",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, options{})
			local := s.options
			s.model.Remote, s.options = c.remote, c.options
			if s.modelURL == "" {
				s.modelURL = local.modelURL
			} else {
				s.dialer.Resolve = func(context.Context, string) ([]netip.Addr, error) {
					return []netip.Addr{netip.MustParseAddr("127.0.0.1")}, nil
				}
				s.dialer.Connect = func(_ context.Context, to netip.AddrPort) (net.Conn, error) {
					t.Errorf("%s was dialled", to)
					return nil, net.ErrClosed
				}
			}
			s.start()
			s.deliver(opening())
			es := s.run("open closed " + c.want)
			contains(t, "the status", s.note("open"), "closed: ", c.note)
			s.did(0, 0, 0)

			s.model.Remote, s.options = false, local
			s.start()
			s.run()
			must(t, s.retry(es[0].Decision.ID))
			s.run("open sent")
			s.charged(1)
		})
	}
}

func TestAReplyWaitsWithItsApprovalWhileTheOutboxIsBroken(t *testing.T) {
	t.Parallel()
	s, id := held(t)
	must(t, s.ledger.Approve(t.Context(), id, operator))
	must(t, os.WriteFile(s.path("outbox"), nil, 0o600)) // a file in the folder's place stops root too
	for range 2 {
		s.runBroken("mail.outbox", "open deferred mail.send failed")
	}

	must(t, os.Remove(s.path("outbox")))
	equal(t, "the approval", s.run("open sent")[0].Decision.Approval, id)
	equal(t, "the reply", s.lastReply().body, answer)
	s.did(1, 1, 1)
}

func TestAMissingInboxIsAnError(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{})
	must(t, os.RemoveAll(s.path("inbox")))
	s.runBroken("mkdir -p", "inbox deferred mail.list failed")
	contains(t, "the error of Run", fmt.Sprint(s.assistant.Run(t.Context())), "mkdir -p")
}

func TestAStopPutsOffAllWork(t *testing.T) {
	t.Parallel()
	s, id := held(t)
	must(t, s.ledger.Approve(t.Context(), id, operator))
	must(t, s.ledger.Stop(t.Context(), operator))
	s.deliver(letter{id: "later"})
	s.run("inbox deferred engine.stopped", "open deferred engine.stopped")
	equal(t, "the inbox", s.files("inbox", "new"), []string{"later"})
	s.did(1, 1, 0)

	must(t, s.ledger.Resume(t.Context(), operator))
	s.run("open sent", "later held autonomy.approve")
	equal(t, "the reply", s.lastReply().body, answer)
}

func TestRetryReopensOnlyClosedWorkThatSentNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{})
	s.deliver(opening(stranger))
	s.run("open sent")
	s.deliver(followUp("unlisted", stranger))
	s.run("unlisted closed contacts.unknown_sender")

	contains(t, "retrying what was sent", fmt.Sprint(s.retry("open")), "never made twice")
	contains(t, "retrying an unknown id", fmt.Sprint(s.retry("absent")), "writ status")
	contains(t, "retrying a listing", fmt.Sprint(s.retry(s.recorded("mail.list")[0].ID)), "nothing to reopen")
	must(t, s.retry("unlisted"))
	contains(t, "retrying open work", fmt.Sprint(s.retry("unlisted")), "only closed work")
	s.run("unlisted closed contacts.unknown_sender")
	s.did(1, 1, 1)

	must(t, os.WriteFile(s.path("contacts.txt"), []byte(strings.ToUpper(stranger)), 0o600))
	s.start()
	must(t, s.retry("unlisted"))
	s.run("unlisted sent")
	s.did(2, 2, 2)
}

func TestRunPicksUpNewMailAndAnApproval(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{tier: engine.Approve})
	seen := s.watch(s.assistant)
	eventually(t, "it waits for mail", func() bool { return len(s.recorded("mail.list")) >= 2 })
	s.deliver(opening())
	eventually(t, "the reply is held", func() bool { return len(seen()) == 1 })
	must(t, s.ledger.Approve(t.Context(), seen()[0].Decision.ID, operator))
	eventually(t, "the reply is sent", func() bool { return len(seen()) == 2 })
	s.told(seen(), []string{"open held autonomy.approve", "open sent"})
	s.did(1, 1, 1)
}

func TestRunBacksOffAndTriesAgain(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{})
	s.down.Store(true)
	s.deliver(opening())
	seen := s.watch(s.assistant)
	eventually(t, "the mail is put off", func() bool { return len(seen()) > 0 })
	if w := s.summary().Work[0]; w.Failures == 0 || !w.NotBefore.After(seen()[0].Decision.At) {
		t.Fatalf("there is no back-off: %+v", w)
	}
	s.down.Store(false)
	s.pass(time.Hour)
	eventually(t, "the reply is sent", func() bool { return strings.HasSuffix(seen().String(), "open sent") })
	s.did(1, 1, 1)
}
