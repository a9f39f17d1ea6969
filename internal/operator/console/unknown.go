package console

import (
	"errors"
	"net/http"
	"net/url"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
)

const unknownLength = 100 // writes on a page

type unknownPage struct {
	pager
	Steps  []step
	Marked *ledger.Entry // just now
}

func (v *visit) unknown() error {
	s, err := v.Ledger.Summary(v.ctx)
	if err != nil {
		return err
	}
	p := unknownPage{pager: v.pager(unknownLength, s.UnknownCount)}
	writes, err := v.Ledger.UnknownWrites(v.ctx, p.Skip(), p.Length)
	if err != nil {
		return err
	}
	for _, e := range writes {
		p.Steps = append(p.Steps, newStep(e))
	}
	if e, err := v.Ledger.Decision(v.ctx, v.r.URL.Query().Get("marked")); err == nil && e.Settled != nil {
		p.Marked = &e
	}
	v.show(http.StatusOK, page{Template: "unknown", Title: "Unknown outcomes", Section: "unknown", Body: p})
	return nil
}

func (v *visit) mark() error {
	id, finding, act := v.r.PathValue("id"), action.Finding(v.r.PostForm.Get("finding")), v.act()
	if finding != action.Happened && finding != action.NotHappened {
		return refusal{http.StatusBadRequest, "Say whether it happened or not."}
	}
	err := v.Ledger.RecordFinding(v.ctx, id, finding, act)
	if errors.Is(err, ledger.ErrSettled) {
		// On an error there is no finding to compare, and the first error stands.
		if e, _ := v.Ledger.Decision(v.ctx, id); e.Settled != nil && e.Finding == finding && v.repeats(e.Settled.Act) {
			err = nil
		}
	}
	if err != nil {
		return err
	}
	return v.goTo("/unknown?marked=" + url.QueryEscape(id) + v.samePage())
}
