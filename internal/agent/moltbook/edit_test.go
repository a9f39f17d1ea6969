package moltbook_test

import (
	"testing"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/internal/app"
	"github.com/writ-engine/writ/internal/kinds"
	"github.com/writ-engine/writ/internal/operator/review"
)

func TestAnEditedCommentIsPublishedVerifiedAndRemembered(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{tier: engine.Approve, settings: noPosts})
	s.addPost("ana", "What do you keep?")
	held := s.once("comment ana held autonomy.approve")[0]
	summary, err := s.ledger.Summary(t.Context())
	must(t, err)
	equal(t, "there was a good round", summary.Pulses["moltbook"].GoodRound.IsZero(), false)

	card, err := review.Load(t.Context(), s.ledger, held.Decision.ID)
	must(t, err)
	equal(t, "what it answers", *card.Answers, kinds.Message{From: "ana", Subject: "A title", Text: "What do you keep?"})
	equal(t, "its text", card.Texts[0].Text, held.Text)

	p, err := app.Load(app.Options{Config: s.path("writ.yaml"), NoEnv: true})
	must(t, err)
	e, err := p.Engine(t.Context(), s.ledger)
	must(t, err)
	_, _, err = e.Edit(t.Context(), engine.Edit{
		Hold: card.ID, Texts: map[string]string{card.Texts[0].Path: "Mostly letters."}, Act: operator,
	})
	must(t, err)
	equal(t, "writes", s.sent("^POST"), 0)

	must(t, s.agent.Finish(t.Context()))
	equal(t, "the comment", s.lastWrite().Content+" "+s.lastWrite().Status, "Mostly letters. verified")

	s.addPost("ana", "And why?")
	s.round("comment ana held autonomy.approve")
	contains(t, "the next prompt", s.lastDraftPrompt(), "Mostly letters.", true)
	contains(t, "the next prompt", s.lastDraftPrompt(), held.Text, false)
}
