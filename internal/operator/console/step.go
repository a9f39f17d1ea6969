package console

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/kinds"
	"github.com/writ-engine/writ/internal/operator/review"
)

// A step is one decision, told in words. Every string in it may be hostile.
type step struct {
	ledger.Entry
	Facts []review.Text // a line each
	Texts []review.Text
	Hold  *card
	Back  view // of the record, which its link keeps
}

// Label says what was proposed.
func (s step) Label() string { return cmp.Or(kinds.Find(s.Kind).Label, s.Kind, "An invalid action") }

// Unopposed reports whether it was allowed with nothing else to say of why.
func (s step) Unopposed() bool {
	return s.Verdict == action.Allow && s.Approval == "" && len(s.CoveredBy)+len(s.Warnings)+len(s.Redacted) == 0 &&
		(s.Kind == action.ToolCall || s.Kind == action.HTTPRequest)
}

func newStep(e ledger.Entry) step {
	s := step{Entry: e}
	var input struct{ Effect engine.Effect }
	_ = json.Unmarshal(e.Input, &input) // without it, a step has less to tell
	proposed := *cmp.Or(e.Proposed, new(action.Action))
	s.fact("To", strings.Join(input.Effect.Recipients, ", "))
	switch kind := kinds.Find(e.Kind); {
	case kind.Step != nil:
		for _, f := range kind.Step(kinds.Record{Params: proposed.Params, Result: e.Result, Done: e.Outcome == action.Done}) {
			if !f.Long {
				s.fact(f.Label, f.Text)
			} else if f.Text != "" {
				s.Texts = append(s.Texts, review.Text{Label: f.Label, Text: f.Text})
			}
		}
	case e.Kind == action.ToolCall:
		if e.Proposed != nil {
			s.Facts = append(s.Facts, review.ToolDetails(proposed)...)
		}
		s.fact("Result", toolResult(e.Result))
	default:
		if e.Input == nil || e.Kind == action.HTTPRequest { // without an input, policy never saw its effect
			s.fact("Asked for", review.Summary(e.Proposed))
		}
		if input.Effect.Writes {
			s.fact("Connects to", strings.Join(input.Effect.Origins, ", "))
		}
		for _, t := range slices.Backward(input.Effect.Texts) {
			if label := t.Path[strings.LastIndex(t.Path, "/")+1:]; t.Prose {
				s.Texts = append(s.Texts, review.Text{Label: label, Text: t.Text, Redacted: review.IsRedacted(e.Redacted, t.Path)})
			} else if label == "subject" {
				s.fact("Subject", t.Text)
			}
		}
	}
	return s
}

func (s *step) fact(label, text string) {
	if text != "" {
		s.Facts = append(s.Facts, review.Text{Label: label, Text: text})
	}
}

// toolResult returns the start of what a tool answered.
func toolResult(result json.RawMessage) string {
	var answer struct{ Content []struct{ Text string } }
	if _ = json.Unmarshal(result, &answer); len(answer.Content) == 0 { // one of another shape has less to tell
		return ""
	}
	text := answer.Content[0].Text
	if start := fmt.Sprintf("%.300s", text); start != text {
		return start + "…"
	}
	return text
}
