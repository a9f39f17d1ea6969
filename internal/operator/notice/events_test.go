package notice

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/adapters/mail"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/adapters/oauth"
	"github.com/writ-engine/writ/internal/agent"
	assistant "github.com/writ-engine/writ/internal/agent/mail"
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

func TestClosedMailIsToldOnceAndAForgerGetsOneNoticeADay(t *testing.T) {
	inbox, owner := t.TempDir(), []string{"owner@example.com"}
	must(t, os.Mkdir(filepath.Join(inbox, "new"), 0o700))
	kinds, err := mail.Kinds(mail.Config{
		Address: "assistant@example.com", Owner: owner, Receiver: "gmail", Inbox: inbox, Outbox: t.TempDir(),
	}, new(egress.Client))
	must(t, err)
	book, err := mail.LoadAddressBook(owner, nil)
	must(t, err)
	r := newRig(t, setup{Options: enginetest.Options{Kinds: kinds, AddressBook: book}})
	r.after(r.Now().Truncate(24 * time.Hour).Add(25 * time.Hour).Sub(r.Now())) // a day has just begun
	a := assistant.Assistant{
		Env:    agent.Env{Agent: r.Engine.Agent("mail", engine.Approve), State: r.Engine.State("mail"), Now: r.Now},
		Owners: owner, Report: func(assistant.Event) {},
	}
	deliver := func(name, from, dmarc, id string) {
		t.Helper()
		path, arrived := filepath.Join(inbox, "new", name), r.Now().Add(-63*time.Hour)
		must(t, os.WriteFile(path, fmt.Appendf(nil,
			"Authentication-Results: mx.google.com; dmarc=%s header.from=example.com\nFrom: %s@example.com\n"+
				"To: assistant@example.com\nMessage-ID: <%s@example.com>\nSubject: %s\n\n%[4]s\n",
			dmarc, from, id, private), 0o600))
		must(t, os.Chtimes(path, arrived, arrived))
		must(t, a.Once(t.Context()))
	}
	const forged = "Mail that may be yours was refused (mail).\n" + console + "/mail"

	deliver("spam", "stranger", "pass", "1")
	r.tells()
	deliver("friday", "owner", "pass", "2")
	deliver("saturday", "owner", "pass", "3")
	r.tells("2 messages got no reply (mail).\n" + console + "/mail")
	deliver("replayed", "owner", "pass", "2")
	r.tells()

	deliver("forged", "owner", "fail", "4")
	r.tells(forged)
	r.after(time.Hour)
	deliver("forged-again", "owner", "fail", "5")
	r.tells()
	r.after(24 * time.Hour)
	deliver("forged-later", "owner", "fail", "6")
	r.tells(forged)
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

func TestANoticeSaysWhomAHoldNeedsAndWhoHasApproved(t *testing.T) {
	r := newRig(t, setup{Options: enginetest.Options{
		Settings: "people: {ana.lee@example.com: {roles: [finance]}, bo@example.com: {roles: [finance]}}\n",
		Files: map[string]string{"rules/mine.rego": `package writ.rules.mine

hold contains {"rule": "mine.two", "message": "it needs two", "approvers": {"count": 2, "role": "finance"}} if {
	input.action.kind == "note.post"
}`},
	}})
	id := r.hold()
	notice := "A hold waits for your review (bot).\nHold " + id +
		" needs approval by 2 people with the role finance. %s\n" + console + "/holds/" + id
	r.tells(fmt.Sprintf(notice, "Nobody has approved it yet."))
	must(t, r.Ledger.ApproveAs(t.Context(), id, ledger.Act{By: "ana.lee@example.com"}, []string{"finance"}))
	r.after(time.Hour).tells(fmt.Sprintf(notice, "Approved so far by ana_lee."))
	r.after(time.Hour).tells()
}
