package console

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/operator/review"
)

// A step is one decision, told in words. Every string in it may be hostile.
type step struct {
	ledger.Entry
	Facts []review.Text // a line each
	Texts []review.Text
	Hold  *card
}

var deeds = map[string]string{
	action.MailList: "Look for new mail", action.MailRead: "See who wrote", action.MailAdmit: "Read the message",
	action.MailFile: "File handled mail", action.MailMute: "Mute or unmute the thread", action.MailSend: "Send the reply",
	action.ModelInspect: "Check the model", action.ModelGenerate: "Ask the model", action.ModelJudge: "Ask the judge",
	action.CalendarFreeBusy: "Look at the calendar", action.WebSearch: "Search the web",
	action.MoltbookRead: "Read the thread", action.MoltbookComment: "Publish a comment",
	action.MoltbookPost: "Publish a post", action.MoltbookUpvote: "Upvote", action.HTTPRequest: "Send an HTTP request",
	action.ToolCall: "Call a tool",
}

// Deed says what was proposed.
func (s step) Deed() string { return cmp.Or(deeds[s.Kind], s.Kind, "An invalid action") }

func newStep(e ledger.Entry) step {
	s := step{Entry: e}
	input := as[struct{ Effect engine.Effect }](e.Input)
	proposed := *cmp.Or(e.Proposed, new(action.Action))
	s.fact("To", strings.Join(input.Effect.Recipients, ", "))
	switch e.Kind {
	case action.MailRead:
		m := as[action.MailMessage](e.Result)
		for _, from := range m.From {
			s.fact("From", from.Address)
		}
		s.fact("Subject", m.Subject)
		s.fact("Problem", m.Problem)
	case action.MailAdmit:
		s.text("message", as[action.MailAdmitResult](e.Result).Text)
	case action.ModelGenerate:
		answer := as[action.ModelGenerateResult](e.Result)
		s.text("answer", answer.Text)
		for _, call := range answer.Calls {
			s.fact("Asks for", call.Name+" "+string(call.Arguments))
		}
	case action.ModelJudge:
		if verdict := as[action.ModelJudgeResult](e.Result); verdict.Approve {
			s.fact("Approves", cmp.Or(verdict.Reason, "with no reason"))
		} else if e.Outcome == action.Done {
			s.fact("Refuses", cmp.Or(verdict.Reason, "with no reason"))
		}
	case action.WebSearch:
		s.fact("Query", as[action.WebSearchParams](proposed.Params).Query)
	case action.MoltbookRead:
		for _, item := range as[action.MoltbookItems](e.Result).Items {
			s.text("by "+item.Author, strings.TrimSpace(item.Title+"\n\n"+item.Content))
		}
	case action.HTTPRequest:
		request := as[action.HTTPRequestParams](proposed.Params)
		s.fact("Request", strings.TrimSpace(request.Method+" "+request.URL))
		s.text("body", request.Body)
	case action.ToolCall:
		if e.Proposed != nil {
			s.Facts = append(s.Facts, review.ToolDetails(proposed)...)
		}
	default:
		if e.Input == nil { // the engine denied it before policy saw its effect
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

// as decodes what it can. What is absent or has another shape leaves a step with less to tell.
func as[T any](data json.RawMessage) (value T) {
	_ = json.Unmarshal(data, &value)
	return value
}

func (s *step) fact(label, text string) {
	if text != "" {
		s.Facts = append(s.Facts, review.Text{Label: label, Text: text})
	}
}

func (s *step) text(label, text string) {
	if text != "" {
		s.Texts = append(s.Texts, review.Text{Label: label, Text: text})
	}
}
