package kinds

import (
	"encoding/json"
	"strings"

	"github.com/writ-engine/writ/engine/action"
)

// Most of these only name a message, and so have no summary.
var mail = []Kind{{
	Name: action.MailList, Params: action.MailListParams{}, Label: "Look for new mail", NoSummary: true,
}, {
	Name: action.MailFile, Params: action.MailFileParams{}, Label: "File handled mail", NoSummary: true,
	SkippedInDryRun: true,
}, {
	Name: action.MailRead, Params: action.MailReadParams{}, Label: "See who wrote", NoSummary: true,
	RunFacts: map[string]any{"message": action.MailMessage{}}, Step: mailReadStep, RunsInScenario: true,
}, {
	Name: action.MailAdmit, Params: action.MailAdmitParams{}, Label: "Read the message", NoSummary: true,
	Step: mailAdmitStep, RunsInScenario: true,
}, {
	Name: action.MailMute, Params: action.MailAdmitParams{}, Label: "Mute or unmute the thread", NoSummary: true,
}, {
	Name: action.MailSend, Params: action.MailSendParams{}, Label: "Send the reply", Intent: "send a reply",
	LimitedBy: []string{action.MailSend, action.MailAdmit}, // a reply needs an admitted message
	Summary:   replySummary, Answers: admittedMail, ReadBy: action.MailAdmit, SkippedInDryRun: true,
	Placement: []string{"/headers/in_reply_to", "/headers/references", "/to/", "/cc/"},
}, {
	Name: action.MailCheck, NoSummary: true,
}}

func mailReadStep(r Record) (fields []Field) {
	m := as[action.MailMessage](r.Result)
	for _, from := range m.From {
		fields = append(fields, Field{Label: "From", Text: from.Address})
	}
	return append(fields, Field{Label: "Subject", Text: m.Subject}, Field{Label: "Problem", Text: m.Problem})
}

func mailAdmitStep(r Record) []Field {
	return []Field{{"message", as[action.MailAdmitResult](r.Result).Text, true}}
}

func replySummary(params json.RawMessage) ([]string, []Field) {
	p := as[action.MailSendParams](params)
	texts := []Field{{Label: "subject", Text: p.Headers.Subject}, {Label: "body", Text: p.Body}}
	return []string{"to", strings.Join(append(p.To, p.Cc...), ", ")}, texts
}

func admittedMail(r Record) *Message {
	m := as[struct{ Message action.MailMessage }](r.RunFacts).Message
	if len(m.From) == 0 {
		return nil
	}
	return &Message{m.From[0].Address, m.Subject, as[action.MailAdmitResult](r.Result).Text}
}
