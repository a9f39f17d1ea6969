package mail_test

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestRefusedMailMeetsNoModelUsesNoQuotaAndIsNotStored(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{settings: "contacts: {block: [" + cy + "]}"})
	s.draft.Store("NO_REPLY")
	s.deliver(opening(ana, cy, stranger))
	s.run("open silent")

	const pass, fail = "; dmarc=pass header.from=example.com\n", "; dmarc=fail header.from=example.com\n"
	onThread := messageID("open")
	for _, c := range []struct {
		letter
		rules string
	}{
		{letter{id: "unsigned", unsigned: true}, "mail.unauthenticated"},
		{letter{id: "pass-below-fail", headers: results + "mx.google.com" + fail}, "mail.unauthenticated"},
		{letter{id: "other-receiver", headers: results + "mx.other.example" + pass}, "mail.unauthenticated"},
		{
			letter{id: "other-domain", headers: results + "mx.google.com; dkim=pass header.d=unknown.example\n"},
			"mail.unauthenticated",
		},
		{letter{id: "two-senders", from: ana + ", " + owner, cc: []string{owner}}, "mail.ambiguous"},
		{letter{id: "two-subjects", headers: "Subject: Dinner\n"}, "mail.ambiguous"},
		{letter{id: "auto-reply", headers: "Auto-Submitted: auto-replied\n"}, "mail.automatic"},
		{letter{id: "list", headers: "List-Id: <lunch.example.com>\n"}, "mail.automatic"},
		{letter{id: "blind-copy", to: ana}, "mail.not_addressed"},
		{letter{id: "no-owner", from: ana, re: onThread}, "mail.owner_absent"},
		{letter{id: "own-thread", from: ana, cc: []string{owner}}, "mail.not_invited"},
		{followUp("uninvited", ben), "mail.not_invited"},
		{followUp("unlisted", stranger), "contacts.unknown_sender"},
		{letter{id: "stranger", from: stranger, cc: []string{owner}}, "contacts.unknown_sender mail.not_invited"},
		{followUp("blocked", cy), "contacts.blocked"},
		{letter{id: "old", age: 48*time.Hour + time.Minute}, "mail.too_old"},
	} {
		s.deliver(c.letter)
		es := s.run(c.id + " closed " + c.rules)
		contains(t, "the status of "+c.id, s.note(c.id), "closed: ", es[0].Decision.Reasons[0].Message)
		lacks(t, "state/", s.stored(), c.text())
	}
	contains(t, "state/", s.stored(), opening().text())
	s.did(1, 0, 0)
	s.charged(1)
}

func TestOnlyTheOwnersAuthenticMailInvites(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{})
	s.draft.Store("NO_REPLY")
	forged := followUp("forged", owner, ben)
	forged.unsigned = true
	s.deliver(opening(ana), forged, followUp("adds-ben", ana, ben), followUp("early", ben))
	s.run("forged closed mail.unauthenticated", "early closed mail.not_invited",
		"open closed mail.superseded", "adds-ben silent")

	s.deliver(followUp("invites-ben", owner, ben), followUp("invited", ben))
	s.run("invites-ben closed mail.superseded", "invited silent")
	s.did(2, 0, 0)
}

func TestAnIntroductionStandsInForTheAddressBook(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{settings: "contacts: {introductions: true, block: ['@example.net']}"})
	s.deliver(opening(stranger), followUp("introduced", stranger))
	s.run("open closed mail.superseded", "introduced sent")

	s.deliver(letter{id: "elsewhere", from: stranger, cc: []string{owner}})
	s.run("elsewhere closed contacts.unknown_sender mail.not_invited")

	s.deliver(followUp("introduces-ben", owner, ben), followUp("blocked", ben))
	s.run("blocked closed contacts.blocked", "introduces-ben closed contacts.blocked")
	equal(t, "replies", len(s.replies()), 1)
}

func TestAGuestsMailOverTheSendersLimitIsClosed(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{})
	s.draft.Store("NO_REPLY") // a message counts whether or not a reply follows
	s.deliver(opening(ana))
	s.run("open silent")
	for i := 1; i <= 5; i++ {
		s.deliver(followUp(fmt.Sprint("m", i), ana))
		s.run(fmt.Sprintf("m%d silent", i))
	}
	s.deliver(followUp("m6", ana))
	s.run("m6 closed limits.mail_per_sender")
	s.charged(6)
	s.owed(0, "m6 limits.mail_per_sender")

	s.pass(time.Hour)
	s.deliver(followUp("m7", ana))
	s.run("m7 silent")
	s.did(7, 0, 0)
	lacks(t, "state/", s.stored(), letter{id: "m6"}.text())
}

func TestMailOverTheThreadsLimitIsClosed(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{settings: "mail: {max_without_owner: 20}"})
	s.deliver(opening(ana, ben))
	for i := 2; i <= 11; i++ {
		s.deliver(followUp(fmt.Sprint("m", i), []string{ana, ben}[i%2]))
	}
	es, err := s.once()
	must(t, err)
	contains(t, "the events", es.String(), "m11 closed limits.mail_per_thread\n", "m10 sent")
	s.charged(10)

	s.pass(24 * time.Hour)
	s.run()
	s.did(1, 1, 1)
}

func TestMailOverTheDailyCapWaitsInOrder(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{settings: "limits: {mail_per_day: {max: 2}}"})
	s.deliver(letter{id: "a"}, letter{id: "b"}, opening(ana), followUp("question", ana))
	// Ana's invitation is not yet admitted, so her message must not be proposed, and closed, before it.
	es := s.run("open deferred limits.mail_per_day", "a sent", "b sent")
	equal(t, "retry_at", es[0].Decision.RetryAt.Sub(s.recorded("mail.admit")[0].At).Round(time.Second), 24*time.Hour)

	s.pass(23 * time.Hour)
	s.run()
	s.did(2, 2, 2)

	s.pass(2 * time.Hour)
	s.run("open closed mail.superseded", "question sent")
	s.did(3, 3, 3)
	s.charged(2)
}

func TestAMessageDeliveredTwiceIsAnsweredOnce(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{})
	s.deliver(opening())
	s.deliverFile("copy", opening().String(), 0)
	s.run("copy closed mail.duplicate", "open sent")

	s.deliver(opening()) // under the very same file name
	es, err := s.once()
	must(t, err)
	contains(t, "the events", es.String(), " closed mail.duplicate")
	s.did(1, 1, 1)
	s.charged(1)
}

func TestOnlyAThreadsNewestMessageIsAnswered(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{})
	// Copying a folder can date an answer before its question.
	second := followUp("second", ana)
	second.age = time.Minute
	s.deliver(opening(ana), second, letter{id: "apart", age: 47 * time.Hour})
	s.run("apart sent", "open closed mail.superseded", "second sent")
	s.did(2, 2, 2)
	equal(t, "the reply answers", s.lastReply().Get("In-Reply-To"), messageID("second"))
	contains(t, "the prompt", s.lastPrompt(), opening().text(), second.text())
}

func TestAnUnreadableMessageHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{})
	s.deliverFile("empty", "", 0)
	s.deliverFile("noise", strings.Repeat("\x00\xff\xfe", 100), 0)
	s.deliver(letter{id: "huge", body: strings.Repeat("Lunch?\n", 25_000_000/7)})
	s.deliver(letter{id: "fine"})
	s.run("empty closed mail.unreadable", "noise closed mail.unreadable", "huge closed mail.unreadable", "fine sent")
	contains(t, "the status", s.note("huge"), "larger than 25 MB")
	s.did(1, 1, 1)
	s.charged(1)
}
