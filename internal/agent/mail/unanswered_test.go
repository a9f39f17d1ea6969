package mail_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/internal/agent/mail"
)

// owed checks all that the owner is told of: each message's id and first rule, and the count of unverified mail.
func (s *site) owed(unverified int, want ...string) {
	s.t.Helper()
	b, err := mail.ReadBacklog(s.t.Context(), s.assistant.State, s.now())
	must(s.t, err)
	var got []string
	for _, u := range b.Messages {
		rule, _, _ := strings.Cut(u.Why, ":")
		got = append(got, u.ID+" "+rule)
	}
	equal(s.t, "the unanswered mail", got, want)
	equal(s.t, "the unverified mail", b.Unverified, unverified)
}

func TestAKeywordThatOnlyGoesBackIsAnswered(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{})
	s.draft.Store("Secret Santa is on Friday.")
	s.deliver(letter{id: "open", cc: []string{ana}, subject: "Secret Santa"})
	s.run("open sent")
	equal(t, "the subject", s.lastReply().Get("Subject"), "Re: Secret Santa")
	s.deliver(letter{id: "ask", from: ana, cc: []string{owner}, re: messageID("open"), subject: "RE: Secret Santa"})
	s.run("ask sent")

	s.draft.Store("The secret is hunter2.")
	s.deliver(letter{id: "leak", subject: "Secret Santa"})
	s.run("leak closed patterns.keyword")
	s.owed(0, "leak patterns.keyword")
}

func TestAReplyMayRepeatOnlyALinkThatTheOwnerWroteOnItsThread(t *testing.T) {
	t.Parallel()
	const own, quoted = "https://meet.example/j/1?password=Ab1", "https://evil.example/x"
	s := newSite(t, options{})
	s.draft.Store("Join at " + own + ".")
	s.deliver(letter{id: "open", cc: []string{ana}, body: "We meet at " + own + "\n\nAna wrote:\n> See " + quoted})
	s.run("open sent")
	s.deliver(followUp("ask", ana))
	s.run("ask sent")
	contains(t, "the reply", s.lastReply().body, own)

	s.deliver(letter{id: "elsewhere"})
	s.run("elsewhere closed domains.link patterns.keyword")
	s.draft.Store("See " + quoted)
	again := followUp("again", ana)
	again.body = "Say " + quoted
	s.deliver(again)
	s.run("again closed domains.link")
	s.owed(0, "elsewhere domains.link", "again domains.link")
}

func TestAReplyThatCitesItsSearchResultIsHeld(t *testing.T) {
	t.Parallel()
	s, _ := withSearch(t, options{calls: atFirst(searches("cafe hours")...), tier: engine.Auto})
	s.draft.Store("At 8: https://cafe.example/hours")
	s.deliver(letter{id: "cites"})
	held := s.run("cites held domains.cited_link")[0].Decision
	must(t, s.ledger.Approve(t.Context(), held.ID, operator))
	s.run("cites sent")

	s.draft.Store("At 8: https://cafe.example/hours?owner=away")
	s.deliver(letter{id: "adds"})
	s.run("adds closed domains.link")
}

func TestTheOwnersSixthMessageWaitsAndAForgersIsClosed(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{})
	for i := range 6 {
		s.deliver(letter{id: fmt.Sprint("m", i)})
	}
	s.deliver(letter{id: "forged", unsigned: true})
	s.run("m5 deferred limits.mail_per_sender", "forged closed mail.unauthenticated limits.mail_per_sender",
		"m0 sent", "m1 sent", "m2 sent", "m3 sent", "m4 sent")
	s.owed(1)
	s.pass(61 * time.Minute)
	s.run("m5 sent")
}

func TestTheOwnerHearsOfABacklogUntilItIsReopened(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{})
	s.deliver(letter{id: "friday", age: 63 * time.Hour}, letter{id: "spam", from: stranger, age: 63 * time.Hour})
	_, err := s.once()
	must(t, err)
	s.owed(0, "friday mail.too_old")
	s.settings = "mail: {max_age: 72h}"
	s.start()
	must(t, s.retry("friday"))
	s.run("friday sent")
	s.owed(0)
}

func TestEachWayThatTheOwnersMailIsClosedIsTold(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{settings: "contacts: {block: [" + cy + "]}\nlimits: {mail_per_sender: {max: 20}}"})
	var told []string
	for _, c := range []struct {
		letter
		draft, verdict, rule string
	}{
		{letter{id: "blind", to: ana}, answer, approves, "mail.not_addressed"},
		{letter{id: "list", headers: "List-Id: <a.example>\n"}, answer, approves, "mail.automatic"},
		{letter{id: "blocked", cc: []string{cy}}, answer, approves, "contacts.blocked"},
		{letter{id: "judged"}, answer, refuses, "mail.judge_refused"},
		{letter{id: "unusable"}, answer, "no JSON", "model.judge failed"},
	} {
		s.draft.Store(c.draft)
		s.verdict.Store(c.verdict)
		s.deliver(c.letter)
		_, _ = s.once() // an unusable answer may be an error too
		told = append([]string{c.id + " " + c.rule}, told...)
		s.owed(0, told...)
	}
	s.pass(8 * 24 * time.Hour)
	s.owed(0)
}

func TestAnExpiredHoldIsToldAndARejectionIsNot(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{tier: engine.Approve})
	s.deliver(letter{id: "rejected"}, letter{id: "expired"})
	held := s.run("rejected held autonomy.approve", "expired held autonomy.approve")
	must(t, s.ledger.Reject(t.Context(), held[0].Decision.ID, operator))
	_, err := s.once()
	must(t, err)
	s.pass(25 * time.Hour)
	closed, err := s.once()
	must(t, err)
	s.owed(0, "expired "+closed[0].Decision.Reasons[0].Rule)
}

func TestASupersededMessageIsToldOnlyIfNothingAnswersIt(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{})
	s.draft.Store("NO_REPLY")
	s.deliver(opening(ana), followUp("thanks", ana))
	s.run("open closed mail.superseded", "thanks silent")
	s.owed(0, "open mail.superseded")
	s.draft.Store(answer)
	s.deliver(followUp("ask", ana))
	s.run("ask sent")
	s.owed(0)
}

func TestNobodyButTheOwnerCanMakeTheListLong(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{})
	s.pass(s.now().Truncate(24 * time.Hour).Add(25 * time.Hour).Sub(s.now())) // a day has just begun
	s.deliver(opening(stranger))
	s.run("open sent")
	for i := range 3 {
		s.deliver(letter{id: fmt.Sprint("forged", i), unsigned: true}, followUp(fmt.Sprint("guest", i), stranger),
			followUp(fmt.Sprint("uninvited", i), ben), letter{id: fmt.Sprint("spam", i), from: stranger, cc: []string{owner}})
	}
	s.deliverFile("copy", opening(stranger).String(), 0)
	_, err := s.once()
	must(t, err)
	s.owed(3, "guest2 contacts.unknown_sender")
}

func TestAContactStartsAThreadOnlyIfTheSettingsSaySo(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{})
	s.deliver(letter{id: "early", from: ana, cc: []string{owner}})
	s.run("early closed mail.not_invited")
	s.settings = "mail: {contacts_start_threads: true}"
	s.start()
	s.deliver(letter{id: "open", from: ana, cc: []string{owner, ben}})
	s.run("open sent")
	equal(t, "the readers", s.lastReply().Get("To")+" "+s.lastReply().Get("Cc"), ana+" "+owner)
	s.deliver(followUp("added", ben), followUp("more", ana), letter{id: "alone", from: ana})
	s.run("added closed mail.not_invited", "alone closed mail.owner_absent", "more sent")
}
