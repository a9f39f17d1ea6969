package console

import (
	"errors"
	"net/http"
	"slices"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/operator/review"
)

// A draft is the content of a hold's edit form.
type draft struct {
	Texts   []review.Text
	Typed   bool            // by a person, and not accepted
	Problem string          // why not
	Verdict action.Decision // what policy said of it
	Rules   []string        // the hold rules that the person has been shown for it
	Ask     bool            // they pressed Approve, which would drop it
}

// edit offers a person's version to policy. One that is not accepted comes back in the form, with the reason.
func (v *visit) edit() error {
	c, err := review.Load(v.ctx, v.Ledger, v.r.PathValue("id"))
	if err != nil {
		return err
	}
	d := draft{Texts: v.typed(c.Texts), Typed: true, Rules: v.r.PostForm["rule"]}
	edit := engine.Edit{Hold: c.ID, Texts: map[string]string{}, Rules: d.Rules, Act: v.act()}
	for _, t := range d.Texts {
		edit.Texts[t.Path] = t.Text
	}
	e, err := v.Engine(v.ctx)
	if err != nil {
		return v.handBack(d, http.StatusServiceUnavailable, "Policy cannot be asked about your version: "+err.Error())
	}
	verdict, accepted, err := e.Edit(v.ctx, edit)
	switch {
	case accepted && verdict.Verdict == action.Deny:
		return v.showHold(http.StatusOK, c.Wait(verdict, when), &draft{Verdict: verdict})
	case accepted && verdict.Verdict == action.Hold: // it needs approvals of its own
		return v.goTo("/holds/" + verdict.ID)
	case accepted || errors.Is(err, ledger.ErrSettled):
		return v.answered(err, &d, func(c card) bool {
			return c.Review.Action != nil && slices.Equal(c.Edited(), d.Texts)
		})
	case err != nil:
		return v.handBack(d, http.StatusUnprocessableEntity, sentence(err.Error()))
	}
	d.Verdict = verdict
	if review.Denies(verdict) {
		return v.handBack(d, http.StatusUnprocessableEntity, "Policy denies your version. The hold still waits.")
	}
	// Policy redacted it or holds it under a new rule. The form is changed to match, and can be sent again.
	review.Amend(&edit, verdict)
	d.Rules = edit.Rules
	for i, t := range d.Texts {
		d.Texts[i].Text = edit.Texts[t.Path]
	}
	return v.handBack(d, http.StatusUnprocessableEntity,
		"Policy has more to say of your version. Read it again, and approve it if it stands.")
}

func (v *visit) handBack(d draft, status int, problem string) error {
	d.Problem = problem
	return v.showHold(status, "", &d)
}

// changesAny reports whether the form has a person's own version of one of the texts.
func (v *visit) changesAny(texts []review.Text) bool {
	return slices.ContainsFunc(texts, func(t review.Text) bool {
		return v.r.PostForm.Has(t.Path) && t.ChangedBy(v.r.PostForm.Get(t.Path))
	})
}

// typed reads the form's version of each text.
func (v *visit) typed(texts []review.Text) []review.Text {
	texts = slices.Clone(texts)
	for i, t := range texts {
		if v.r.PostForm.Has(t.Path) {
			texts[i].Text = t.Retyped(v.r.PostForm.Get(t.Path))
		}
	}
	return texts
}
