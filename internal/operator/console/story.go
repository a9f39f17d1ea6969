package console

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
)

const storyLength = 100 // decisions

type storyPage struct {
	Asked         ledger.Entry
	Steps         []step
	Endless       bool // the run never ends, and its other decisions are other stories
	Cut           bool // the run has more decisions
	Input, Result string
}

// story shows a decision among the others of its run.
func (v *visit) story() error {
	asked, err := v.Ledger.Decision(v.ctx, v.r.PathValue("id"))
	if err != nil {
		return err
	}
	p := storyPage{
		Asked: asked, Endless: asked.Run == "" || strings.HasPrefix(asked.Run, "/"),
		Input: indented(asked.Input), Result: indented(asked.Result),
	}
	var entries []ledger.Entry
	if p.Endless {
		entries, err = v.sameHold(asked)
	} else {
		entries, p.Cut, err = v.sameRun(asked)
	}
	if err != nil {
		return err
	}
	for _, e := range entries {
		if e.Kind == action.ModelInspect && e.Outcome == action.Done && e.ID != asked.ID { // one precedes each prompt
			continue
		}
		s := newStep(e)
		if e.Verdict == action.Hold {
			if s.Hold, err = v.holdOf(e.ID); err != nil {
				return err
			}
		}
		p.Steps = append(p.Steps, s)
	}
	v.show(http.StatusOK, page{Template: "story", Title: "Decision", Section: "record", Body: p})
	return nil
}

// sameRun returns the end of a decision's run, or of a longer one the stretch that leads to it.
func (v *visit) sameRun(e ledger.Entry) (entries []ledger.Entry, cut bool, err error) {
	f := ledger.RunFilter{Owner: e.Owner, Run: e.Run}
	entries, err = v.Ledger.FindInRun(v.ctx, f, storyLength)
	cut = len(entries) == storyLength
	if cut && entries[0].Place > e.Place {
		f.Before = e.Place + 1
		entries, err = v.Ledger.FindInRun(v.ctx, f, storyLength)
	}
	return entries, cut, err
}

// sameHold returns a decision with its hold, and the decisions under that hold's approval.
func (v *visit) sameHold(e ledger.Entry) ([]ledger.Entry, error) {
	entries := []ledger.Entry{e}
	hold, err := v.holdOf(cmp.Or(e.Approval, e.ID))
	if hold == nil {
		return entries, err
	}
	ids := []string{hold.ID, hold.SpentBy}
	if hold.Attempt != nil {
		ids = append(ids, hold.Attempt.ID)
	}
	for _, id := range slices.Compact(ids) {
		if id == "" || id == e.ID {
			continue
		}
		other, err := v.Ledger.Decision(v.ctx, id)
		if err != nil {
			return nil, err
		}
		entries = append(entries, other)
	}
	slices.SortFunc(entries, func(a, b ledger.Entry) int { return cmp.Compare(a.Place, b.Place) })
	return entries, nil
}

// holdOf returns nil for a decision that is no hold.
func (v *visit) holdOf(id string) (*card, error) {
	c, err := v.card(id)
	if errors.Is(err, ledger.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return &c, nil
}

func indented(value json.RawMessage) string {
	var text bytes.Buffer
	_ = json.Indent(&text, value, "", "  ") // without a value it writes nothing
	return text.String()
}
