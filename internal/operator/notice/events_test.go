package notice

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/adapters/mail"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/adapters/oauth"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

func TestAHoldIsToldOnceAndOnceMoreBeforeItExpires(t *testing.T) {
	r := newRig(t, setup{})
	r.tells()
	id := r.hold()
	r.tells(oneHold(id))
	r.after(22 * time.Hour).tells()
	r.after(90 * time.Minute).tells("A hold expires soon (bot).\n" + console + "/holds/" + id)
	r.after(time.Hour).tells()
	r.recorded("done", "done")
}

func TestAShortHoldIsNotExpiringFromItsStart(t *testing.T) {
	r := newRig(t, setup{Options: enginetest.Options{Settings: "holds: {expire_after: 40m}"}})
	id := r.hold()
	r.tells(oneHold(id))
	r.after(31 * time.Minute).tells("A hold expires soon (bot).\n" + console + "/holds/" + id)
}

func TestABrakeIsToldEachTimeThatItIsSet(t *testing.T) {
	r := newRig(t, setup{})
	for range 2 {
		r.post("bot", engine.Auto, "brake")
		r.tells("A brake stops an agent's writing (bot).\n" + console + "/agents")
		_, err := r.Ledger.Lift(t.Context(), "key", ledger.Act{})
		must(t, err)
		r.tells()
	}
}

func TestAnUnknownOutcomeIsTold(t *testing.T) {
	r := newRig(t, setup{})
	r.post("bot", engine.Auto, "vanish")
	r.tells("A write may or may not have happened (bot).\n" + console + "/unknown")
}

func TestEachLapseOfASignInIsTold(t *testing.T) {
	r := newRig(t, setup{})
	for range 2 {
		granted := r.after(time.Hour).Now()
		r.signIns = map[string]oauth.Status{"mail": {Granted: granted, Problem: private}, "calendar": {Granted: granted}}
		r.tells("A sign-in needs `writ login` (mail).\n" + console + "/agents")
	}
}

func TestAServiceIsToldOfOnceItHasFailedForAnHour(t *testing.T) {
	r := newRig(t, setup{})
	for _, fate := range []string{"fail", "fail", "done", "fail", "fail"} {
		r.post("bot", engine.Auto, fate)
		r.after(40 * time.Minute).tells()
	}
	r.post("bot", engine.Auto, "fail")
	r.tells("A service has been failing for an hour (bot).\n" + console + "/agents")
	r.after(time.Hour).post("bot", engine.Auto, "fail")
	r.tells()
}

func TestOnlyTheOwnersRefusedMessagesAreTold(t *testing.T) {
	inbox, owner := t.TempDir(), []string{"owner@example.com"}
	must(t, os.Mkdir(filepath.Join(inbox, "new"), 0o700))
	kinds, err := mail.Kinds(mail.Config{
		Address: "assistant@example.com", Owner: owner, Receiver: "gmail", Inbox: inbox, Outbox: t.TempDir(),
	}, new(egress.Client))
	must(t, err)
	book, err := mail.LoadAddressBook(owner, nil)
	must(t, err)
	r := newRig(t, setup{Options: enginetest.Options{Kinds: kinds, AddressBook: book}})
	deliver := func(name, from, dmarc, id string, want action.Verdict) string {
		t.Helper()
		must(t, os.WriteFile(filepath.Join(inbox, "new", name), fmt.Appendf(nil,
			"Authentication-Results: mx.google.com; dmarc=%s header.from=example.com\nFrom: %s@example.com\n"+
				"To: assistant@example.com\nMessage-ID: <%s@example.com>\nSubject: %s\n\n%[4]s\n",
			dmarc, from, id, private), 0o600))
		assistant := r.Engine.Agent("mail", engine.Approve).InRun(name)
		var m action.MailMessage
		read := assistant.Submit(t.Context(), action.New(action.MailRead, action.MailReadParams{ID: name}, ""))
		must(t, json.Unmarshal(read.Result, &m))
		admit := action.MailAdmitParams{ID: m.ID, Digest: m.Digest, Ref: m.Ref, Thread: m.Ref}
		d := assistant.Submit(t.Context(), action.New(action.MailAdmit, admit, ""))
		if d.Verdict != want {
			t.Fatalf("%s: got %+v", name, d)
		}
		return d.ID
	}

	deliver("good", "owner", "pass", "1", action.Allow)
	deliver("copy", "owner", "pass", "1", action.Deny)
	deliver("spam", "stranger", "pass", "2", action.Deny)
	r.tells()

	id := deliver("unsigned", "owner", "fail", "3", action.Deny)
	for range pageSize { // so that it is not on the first page
		r.Engine.Agent("mail", engine.Approve).Submit(t.Context(), action.New("no.kind", note{}, ""))
	}
	r.tells("A message from your address was refused (mail).\n" + console + "/record/" + id)

	deliver("stale", "owner", "fail", "4", action.Deny)
	r.after(25 * time.Hour).tells()
}

func TestCausesShareANoticeThatLinksToTheMostPressing(t *testing.T) {
	r := newRig(t, setup{})
	r.hold()
	r.hold()
	r.post("bot", engine.Auto, "vanish")
	r.tells("A write may or may not have happened (bot).\n2 holds wait for your review (bot).\n" + console + "/unknown")
}

func TestAnOddNameNeitherLeavesNorStopsTheNotice(t *testing.T) {
	r := newRig(t, setup{})
	r.post("<!channel> www.example.com", engine.Approve, "done")
	r.post("password", engine.Approve, "done")
	r.tells("2 holds wait for your review ([REDACTED]).\n" + console + "/")
}
