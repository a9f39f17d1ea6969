package mail_test

import (
	"fmt"
	"testing"
	"time"
)

func command(id, from, body string) letter {
	l := followUp(id, from)
	l.body = body
	return l
}

func TestAMuteThatFindsNoThreadSaysSo(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{})
	s.deliver(letter{id: "stray", re: messageID("unseen"), body: "mute"})
	es, err := s.once()
	must(t, err)
	contains(t, "the notes", fmt.Sprint(es[0].Notes), "answers no message that the assistant knows")
}

func TestTheOwnerMutesOneThreadUntilUnmuting(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{})
	s.deliver(opening(ana))
	s.run("open sent")
	s.deliver(letter{id: "mute", re: s.lastReply().Get("Message-ID"), body: "Mute.\n\n> " + answer})
	s.run("mute muted")

	s.pass(40 * 24 * time.Hour)
	s.start()
	s.deliver(followUp("guest", ana), followUp("owner", owner, ana),
		letter{id: "on-command", from: ana, cc: []string{owner}, re: messageID("mute")})
	s.run("guest closed mail.muted", "owner closed mail.muted", "on-command closed mail.muted")
	must(t, s.retry("guest"))
	s.run("guest closed mail.muted")
	s.did(1, 1, 1)
	s.charged(0)
	lacks(t, "state/", s.stored(), followUp("guest", ana).text())

	s.deliver(letter{id: "apart"})
	s.run("apart sent")
	s.deliver(command("unmute", owner, "unmute"))
	s.run("unmute unmuted")
	s.did(2, 2, 2)
	s.deliver(followUp("again", ana))
	s.run("again sent")
}

func TestAMuteWithdrawsADraftThatWaits(t *testing.T) {
	t.Parallel()
	for _, approved := range []bool{false, true} {
		t.Run(fmt.Sprint("approved ", approved), func(t *testing.T) {
			t.Parallel()
			s, id := held(t)
			if approved {
				must(t, s.ledger.Approve(t.Context(), id, operator))
			}
			s.deliver(command("mute", owner, "mute"))
			s.run("mute muted", "open closed mail.muted")
			equal(t, "holds that wait", len(s.summary().Waiting), 0)
			equal(t, "it can be approved", s.ledger.Approve(t.Context(), id, operator) == nil, false)

			s.deliver(command("unmute", owner, "unmute"))
			s.run("unmute unmuted")
			s.did(1, 1, 0)
		})
	}
}

func TestAMuteStopsTheAnswerToMailThatCameJustBefore(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{})
	s.deliver(opening(ana), command("mute", owner, "mute"))
	s.run("mute muted", "open closed mail.muted")
	s.did(0, 0, 0)
}

func TestAMuteDoesNotWaitBehindMailOverTheDailyCap(t *testing.T) {
	t.Parallel()
	s, id := held(t)
	s.settings = "limits: {mail_per_day: {max: 1}}"
	s.start()
	s.deliver(followUp("guest", ana))
	s.run("guest deferred limits.mail_per_day", "open held autonomy.approve")

	must(t, s.ledger.Approve(t.Context(), id, operator))
	s.deliver(command("mute", owner, "mute"))
	s.run("mute muted", "open closed mail.muted")
	s.pass(25 * time.Hour)
	s.run("guest closed mail.muted")
	s.did(1, 1, 0)
}

func TestAMuteWaitsForTheMessageThatOpensItsThread(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{settings: "limits: {mail_per_day: {max: 1}}"})
	s.deliver(letter{id: "apart"}, opening(ana), command("mute", owner, "mute"))
	s.run("open deferred limits.mail_per_day", "apart sent")
	s.pass(25 * time.Hour)
	s.run("mute muted", "open closed mail.muted")
	s.did(1, 1, 1)
}

func TestAMuteThatIsReadLateStillCountsAndALateUnmuteDoesNot(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{})
	s.deliver(opening(ana))
	s.run("open sent")
	s.deliver(command("mute", owner, "mute"), command("unmute", owner, "unmute"))
	s.pass(72 * time.Hour)
	s.deliver(followUp("guest", ana))
	s.run("mute muted", "unmute closed mail.too_old", "guest closed mail.muted")
	s.did(1, 1, 1)
}

func TestOnlyTheAuthenticOwnerMutesOrUnmutes(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{})
	s.draft.Store("NO_REPLY")
	forged := func(word string) letter {
		l := command("forged-"+word, owner, word)
		l.unsigned = true
		return l
	}
	s.deliver(opening(ana))
	s.run("open silent")
	s.deliver(forged("mute"), command("guest-mute", ana, "mute"))
	s.run("forged-mute closed mail.unauthenticated", "guest-mute silent")
	s.deliver(command("question", owner, "Mute swans: where do they nest?\nmute"))
	s.run("question silent")

	unmute := command("unmute", owner, "unmute")
	s.deliver(unmute, command("mute", owner, "mute"))
	s.run("unmute unmuted", "mute muted")
	s.deliver(forged("unmute"), command("guest-unmute", ana, "unmute"))
	s.deliverFile("replayed", unmute.String(), 0)
	s.deliver(followUp("after", ana))
	s.run("forged-unmute closed mail.unauthenticated", "guest-unmute closed mail.muted",
		"replayed closed mail.duplicate", "after closed mail.muted")
	s.did(3, 0, 0)
}
