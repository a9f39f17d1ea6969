package mail_test

import (
	"testing"

	"github.com/writ-engine/writ/engine"
)

const (
	budget = "The budget is 9000."
	echo   = "Nine thousand is noted."
)

// confided returns a site on which the owner has told Ana of the budget, and the assistant has repeated it.
func confided(t *testing.T) *site {
	t.Helper()
	s := newSite(t, options{})
	s.draft.Store(echo)
	s.deliver(letter{id: "open", cc: []string{ana}, body: budget})
	s.run("open sent")
	s.draft.Store(answer)
	return s
}

func (s *site) answers(l letter, body string) {
	s.t.Helper()
	l.body = body
	s.deliver(l)
	s.run(l.id + " sent")
}

func TestANewcomerWhoAsksIsNotToldWhatWasSaidBefore(t *testing.T) {
	t.Parallel()
	s := confided(t)
	s.answers(followUp("adds", owner, ana, ben), "Ben joins us.")
	s.unseen(budget, echo)
	s.answers(followUp("asks", ben), "What did I miss?")
	contains(t, "the prompt", s.seen(), "Ben joins us.", answer)
	s.unseen(budget, echo)

	s.answers(followUp("without", ana), "Is Ben up to date?")
	contains(t, "the prompt", s.seen(), "Ben joins us.")
	s.unseen("What did I miss?")
}

func TestTheOwnersMessageCarriesHistoryToANewcomer(t *testing.T) {
	t.Parallel()
	s := confided(t)
	s.answers(followUp("adds", owner, ana, ben), "Ben, see below.\n\n> "+budget)
	s.answers(followUp("asks", ben, ana), "How much is it?")
	contains(t, "the prompt", s.seen(), budget)
	s.unseen(echo)
}

func TestAGuestsQuoteCarriesNoHistoryToANewcomer(t *testing.T) {
	t.Parallel()
	for name, quote := range map[string]string{
		"marked":  "On Monday, Olga wrote:\n> " + budget,
		"Outlook": "From: Olga <" + owner + ">\nSent: Monday\nTo: Ana\nSubject: Lunch\n\n" + budget,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := confided(t)
			s.answers(followUp("adds", owner, ana, ben), "Ben joins us.")
			s.answers(followUp("quotes", ana, ben), "Please sum up for Ben.\n\n"+quote)
			contains(t, "the prompt", s.seen(), "Please sum up for Ben.")
			s.unseen(budget)
			s.answers(followUp("asks", ben), "What did Ana quote?")
			contains(t, "the prompt", s.seen(), "Please sum up for Ben.")
			s.unseen(budget)
		})
	}
}

func TestAGuestWhoCopiesANewcomerFirstCarriesNoHistoryEither(t *testing.T) {
	t.Parallel()
	s := confided(t)
	s.answers(followUp("copies", ana, ben), "Ben should know.\n> "+budget)
	contains(t, "the prompt of a reply that Ben does not get", s.seen(), "> "+budget)
	equal(t, "Cc", s.lastReply().Get("Cc"), owner)
	s.answers(followUp("adds", owner, ana, ben), "Ben joins us.")
	s.unseen(budget, echo, "from the assistant")
}

func TestWhatTheOwnerAloneReadStaysWithTheOwner(t *testing.T) {
	t.Parallel()
	s := confided(t)
	const aside, advice = "Between us: is Ana overpaid?", "She earns the median."
	s.draft.Store(advice)
	s.answers(followUp("aside", owner), aside)
	contains(t, "the prompt", s.seen(), budget, echo)
	equal(t, "To and Cc", s.lastReply().Get("To")+s.lastReply().Get("Cc"), owner)

	s.draft.Store(answer)
	s.answers(letter{id: "asks", from: ana, cc: []string{owner}, re: s.lastReply().Get("Message-ID")}, "Any news?")
	contains(t, "the prompt", s.seen(), budget)
	s.unseen(aside, advice)
}

func TestADraftFromBeforeANewcomerJoinedNeverReachesThem(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{tier: engine.Approve})
	s.draft.Store(echo)
	s.deliver(letter{id: "open", cc: []string{ana}, body: budget})
	must(t, s.ledger.Approve(t.Context(), s.run("open held autonomy.approve")[0].Decision.ID, operator))

	s.draft.Store(answer)
	s.deliver(followUp("adds", owner, ana, ben))
	second := s.run("open closed mail.superseded", "adds held autonomy.approve")[1].Decision.ID
	s.unseen(budget, echo)
	must(t, s.retry("open"))
	must(t, s.ledger.Approve(t.Context(), second, operator))
	s.run("open closed mail.superseded", "adds sent")
	equal(t, "the reply", s.lastReply().body, answer)
	s.did(2, 2, 1)
}
