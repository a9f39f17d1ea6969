package mail_test

import (
	"testing"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/internal/app"
)

func (s *site) edit(hold, path, text string) (accepted bool) {
	s.t.Helper()
	p, err := app.Load(app.Options{Config: s.path("writ.yaml"), NoEnv: true})
	must(s.t, err)
	e, err := p.Engine(s.t.Context(), s.ledger)
	must(s.t, err)
	_, accepted, err = e.Edit(s.t.Context(), engine.Edit{Hold: hold, Texts: map[string]string{path: text}, Act: operator})
	must(s.t, err)
	return accepted
}

func TestAnEditedReplyLeavesUnjudgedAndIsWhatTheThreadRemembers(t *testing.T) {
	t.Parallel()
	s, id := held(t)
	equal(t, "a reply to a stranger is accepted", s.edit(id, "/to/0", stranger), false)
	equal(t, "a reply with a link is accepted", s.edit(id, "/body", "See https://evil.example/"), false)
	equal(t, "the edit is accepted", s.edit(id, "/body", "Make it one o'clock."), true)
	s.did(1, 1, 0)

	s.start()
	equal(t, "what the operator is told", s.run("open sent")[0].Reply, "Make it one o'clock.")
	equal(t, "the body", s.lastReply().body, "Make it one o'clock.")
	s.did(1, 1, 1)

	s.deliver(followUp("next", owner))
	s.run("next held autonomy.approve")
	contains(t, "the next prompt", s.lastPrompt(), "Make it one")
	lacks(t, "the next prompt", s.lastPrompt(), answer)
}

func TestANewerMessageWithdrawsAnEditToo(t *testing.T) {
	t.Parallel()
	s, id := held(t)
	equal(t, "the edit is accepted", s.edit(id, "/body", "Make it one o'clock."), true)
	s.deliver(followUp("next", owner))
	s.run("open closed mail.superseded", "next held autonomy.approve")
	s.did(2, 2, 0)
}

func TestARoundIsGoodOnlyWhenNothingFailed(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{})
	s.down.Store(true)
	s.deliver(opening())
	_, err := s.once()
	equal(t, "the round failed", err != nil, true)
	equal(t, "the last good round", s.summary().Pulses["mail"].GoodRound, time.Time{})

	s.down.Store(false)
	s.run("open sent")
	equal(t, "there was a good round", s.summary().Pulses["mail"].GoodRound.IsZero(), false)
}
