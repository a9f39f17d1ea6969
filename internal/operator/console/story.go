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
	"github.com/writ-engine/writ/internal/app"
	"github.com/writ-engine/writ/internal/ingress/hook"
)

const storyLength = 100 // decisions on a page

// named are the runs that are one story although their names begin with a slash, as those that never end do.
var named = []struct{ prefix, noun string }{
	{hook.RunPrefix, "A conversation"}, {app.SandboxPrefix + "/", "A sandbox run"}, {app.TokenRunPrefix, "A run"},
}

type storyPage struct {
	Asked          ledger.Entry
	Noun           string // what the story is of
	Endless        bool   // the run never ends, and its other decisions are other stories
	Steps          []step
	Earlier, Later string // the first decision of the next page each way, if there is one
	Back           view   // of the record, from which the person came
	Run            view   // the record of this run
	Input, Result  string
}

func newStory(asked ledger.Entry) storyPage {
	p := storyPage{Asked: asked, Noun: "A run", Input: indented(asked.Input), Result: indented(asked.Result)}
	p.Run = view{Run: asked.Run, Period: allTime}
	for _, run := range named {
		if strings.HasPrefix(asked.Run, run.prefix) {
			p.Noun = run.noun
			return p
		}
	}
	if asked.Run == "" || strings.HasPrefix(asked.Run, "/") {
		p.Noun, p.Endless = "An action", true
	}
	return p
}

// Turn is the address of the page that begins or ends with a decision.
func (p storyPage) Turn(id, edge string) string {
	query := cmp.Or(string(p.Back.Query()), "?")
	return "/record/" + id + strings.Replace(query+"&at="+edge, "?&", "?", 1)
}

// story shows a decision among the others of its run.
func (v *visit) story() error {
	asked, err := v.Ledger.Decision(v.ctx, v.r.PathValue("id"))
	if err != nil {
		return err
	}
	p := newStory(asked)
	if p.Back, err = parseView(v.r.URL.Query()); err != nil {
		return err
	}
	var entries []ledger.Entry
	if p.Endless {
		entries, err = v.sameHold(asked)
	} else {
		entries, err = v.sameRun(&p)
	}
	if err != nil {
		return err
	}
	for _, e := range entries {
		if e.Kind == action.ModelInspect && e.Outcome == action.Done && e.ID != asked.ID { // one precedes each prompt
			continue
		}
		s := newStep(e)
		if s.Back = p.Back; e.Verdict == action.Hold {
			if s.Hold, err = v.holdOf(e.ID); err != nil {
				return err
			}
		}
		p.Steps = append(p.Steps, s)
	}
	v.show(http.StatusOK, page{Template: "story", Title: "Decision", Section: "record", Body: p})
	return nil
}

// sameRun returns a page of a decision's run, and notes the pages beside it. The decision is in its middle, unless the
// address puts it at the start or the end.
func (v *visit) sameRun(p *storyPage) ([]ledger.Entry, error) {
	e := p.Asked
	before, err := v.Ledger.FindInRun(v.ctx, ledger.RunFilter{Owner: e.Owner, Run: e.Run, Before: e.Place}, storyLength)
	if err != nil {
		return nil, err
	}
	after, err := v.Ledger.FindInRun(v.ctx, ledger.RunFilter{Owner: e.Owner, Run: e.Run, After: e.Place}, storyLength)
	if err != nil {
		return nil, err
	}
	all := slices.Concat(before, []ledger.Entry{e}, after)
	start := max(0, min(len(before)-storyLength/2, len(all)-storyLength))
	end := min(len(all), start+storyLength)
	switch v.r.URL.Query().Get("at") {
	case "start":
		start, end = len(before), min(len(all), len(before)+storyLength)
	case "end":
		start, end = max(0, len(before)+1-storyLength), len(before)+1
	}
	if start > 0 {
		p.Earlier = all[start-1].ID
	}
	if end < len(all) {
		p.Later = all[end].ID
	}
	return all[start:end], nil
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
