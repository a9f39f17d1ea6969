package mail_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/writ-engine/writ/engine"
)

func TestAReplyIsThreadedAndMarkedAutomatic(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{})
	s.draft.Store("To: " + stranger + "\n\n" + answer) // what the model writes is never a header
	s.deliver(letter{
		id: "open", subject: "RE: Lunch", re: "<b@old.example>", headers: "References: <a@old.example> <b@old.example>\n",
	})
	s.run("open sent")
	r := s.lastReply()
	for name, want := range map[string]string{
		"From": assistant, "To": owner, "Cc": "", "Subject": "Re: Lunch", "Auto-Submitted": "auto-replied",
		"In-Reply-To": messageID("open"), "References": "<a@old.example> <b@old.example> " + messageID("open"),
	} {
		equal(t, name, r.Get(name), want)
	}
	equal(t, "the body", r.body, s.draft.Load().(string))
	equal(t, "the inbox", [][]string{s.files("inbox", "new"), s.files("inbox", "cur")}, [][]string{nil, {"open:2,"}})
	s.run()
	s.did(1, 1, 1)
}

func TestAReplyReachesOnlyThoseWhomTheOwnerPutOnTheThread(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{})
	reaches := func(to, cc string) {
		t.Helper()
		equal(t, "To and Cc", []string{s.lastReply().Get("To"), s.lastReply().Get("Cc")}, []string{to, cc})
	}
	s.deliver(opening(ana, ben))
	s.run("open sent")
	reaches(owner, ana+", "+ben)

	adds := followUp("adds", ana, cy, stranger, ben)
	adds.headers = "Reply-To: " + stranger + "\n"
	s.deliver(adds)
	s.run("adds sent")
	reaches(ana, ben+", "+owner)

	s.deliver(followUp("drops-ben", ana))
	s.run("drops-ben sent")
	reaches(ana, owner)
}

func TestAGuestMayAnswerTheAssistantsReply(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{})
	s.deliver(opening(ana))
	s.run("open sent")
	first := s.lastReply().Get("Message-ID")
	s.deliver(letter{id: "answers", from: ana, cc: []string{owner}, re: first})
	s.run("answers sent")
	equal(t, "References", s.lastReply().Get("References"), first+" "+messageID("answers"))
	contains(t, "the prompt", s.lastPrompt(), opening().text(), answer)
}

// held returns a site on which the reply to opening waits, and the id of its hold.
func held(t *testing.T) (*site, string) {
	t.Helper()
	s := newSite(t, options{tier: engine.Approve})
	s.deliver(opening(ana))
	id := s.run("open held autonomy.approve")[0].Decision.ID
	s.draft.Store("It is at one.")
	return s, id
}

func TestAFreshAgentIsHeldWhateverItAsksFor(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{tier: engine.Auto, settings: "agents: {mail: {must_earn: true}}"})
	s.deliver(opening())
	s.run("open held autonomy.approve")
	s.did(1, 1, 0)
}

func TestAnApprovedReplyIsSentAsItWasShown(t *testing.T) {
	t.Parallel()
	s, id := held(t)
	s.pass(23 * time.Hour)
	equal(t, "the hold after another run", s.run("open held autonomy.approve")[0].Decision.ID, id)
	shown, err := s.ledger.Approval(t.Context(), id)
	must(t, err)
	contains(t, "the hold", string(shown.Action.Params), fmt.Sprintf(`"body":%q`, answer))

	must(t, s.ledger.Approve(t.Context(), id, operator))
	s.signature = "A signature that nobody was shown"
	s.start()
	equal(t, "the approval", s.run("open sent")[0].Decision.Approval, id)
	equal(t, "the reply", s.lastReply().body, answer)
	s.run()
	s.did(1, 1, 1)
}

func TestAnApprovalCannotOverrideANewDenial(t *testing.T) {
	t.Parallel()
	s, id := held(t)
	must(t, s.ledger.Approve(t.Context(), id, operator))
	s.settings = "contacts: {block: [" + ana + "]}"
	s.start()
	s.run("open closed contacts.blocked")
	s.did(1, 1, 0)
}

func TestARejectedReplyIsClosedAndRetryDraftsAnother(t *testing.T) {
	t.Parallel()
	s, id := held(t)
	must(t, s.ledger.Reject(t.Context(), id, operator))
	s.run("open closed autonomy.rejected")
	s.run()
	s.did(1, 1, 0)

	must(t, s.retry(id))
	equal(t, "the new draft", s.run("open held autonomy.approve")[0].Reply, "It is at one.")
	s.did(2, 2, 0)
}

func TestAnExpiredHoldIsClosedAndRetryShowsItAgain(t *testing.T) {
	t.Parallel()
	s, id := held(t)
	must(t, s.ledger.Approve(t.Context(), id, operator))
	s.pass(24*time.Hour + time.Minute)
	s.run("open closed engine.hold_ended")

	must(t, s.retry("open"))
	equal(t, "the draft", s.run("open held autonomy.approve")[0].Reply, answer)
	s.did(1, 1, 0)
}

func TestANewerMessageWithdrawsAWaitingDraft(t *testing.T) {
	t.Parallel()
	s, first := held(t)
	s.deliver(followUp("newer", ana))
	second := s.run("open closed mail.superseded", "newer held autonomy.approve")[1].Decision.ID
	contains(t, "approving the old draft", fmt.Sprint(s.ledger.Approve(t.Context(), first, operator)), "withdrawn")
	equal(t, "holds that wait", len(s.summary().Waiting), 1)

	must(t, s.ledger.Approve(t.Context(), second, operator))
	s.deliver(followUp("newest", ana))
	s.run("newer closed mail.superseded", "newest held autonomy.approve")
	s.did(3, 3, 0)
}
