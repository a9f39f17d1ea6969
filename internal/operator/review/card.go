// Package review gathers what a person must see to answer a hold, the same for the terminal and the console. All of it
// comes from the record, and none from the agent's own state. Every string in a [Card] may be hostile.
// Start with [Load].
package review

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
)

// A Card is a hold with its context.
type Card struct {
	ledger.Approval
	ledger.FollowUp
	Recipients, Origins []string

	Answers *Message // what it answers, if the record shows that
	Details []Text   // what else would leave, such as a subject or a header
	Texts   []Text   // its words: the prose, or else the URL and body. A person can edit these.
	Judge   *action.ModelJudgeResult
	Exact   string // the whole action, as indented JSON
}

// A Message is what somebody else wrote.
type Message struct{ From, Subject, Text string }

// A Text is one string that would leave.
type Text struct {
	Path     string // its JSON pointer into params
	Label    string
	Text     string
	Prose    bool // people will read it
	Redacted bool // policy replaced a part of it
}

// Load returns the card of a hold in any state.
func Load(ctx context.Context, l *ledger.Ledger, id string) (Card, error) {
	a, err := l.Approval(ctx, id)
	if err != nil {
		return Card{}, err
	}
	var input struct {
		Effect engine.Effect
		Facts  struct {
			Run      struct{ Message action.MailMessage }
			Subjects struct {
				Text struct{ Verdict *action.ModelJudgeResult }
			}
		}
	}
	_ = json.Unmarshal(a.Input, &input) // another adapter's facts may have these names, and other shapes
	exact, err := json.MarshalIndent(a.Action, "", "  ")
	if err != nil {
		return Card{}, err
	}
	c := Card{
		Approval: a, Recipients: input.Effect.Recipients, Origins: input.Effect.Origins,
		Judge: input.Facts.Subjects.Text.Verdict, Exact: readable.Replace(string(exact)),
	}
	if c.FollowUp, err = l.FollowUp(ctx, id); err != nil {
		return Card{}, err
	}
	c.sort(input.Effect.Texts)
	switch a.Kind {
	case action.MailSend:
		err = c.findMail(ctx, l, input.Facts.Run.Message)
	case action.MoltbookComment, action.MoltbookUpvote:
		err = c.findItem(ctx, l)
	}
	return c, err
}

// readable undoes the escapes that only HTML needs. A backslash of the text's own stays as it is.
var readable = strings.NewReplacer(`\\`, `\\`, `\u003c`, "<", `\u003e`, ">", `\u0026`, "&")

// These place a write among others' texts, which the card shows in their stead.
var unspoken = []string{"/headers/in_reply_to", "/headers/references", "/to/", "/cc/", "/post_id", "/parent_id"}

func (c *Card) sort(texts []engine.Text) {
	if c.Kind == action.ToolCall {
		c.Details = ToolDetails(c.Action)
		return
	}
	var request action.HTTPRequestParams
	if c.Kind == action.HTTPRequest && json.Unmarshal(c.Action.Params, &request) == nil {
		c.Details = append(c.Details, Text{Path: "/method", Label: "method", Text: request.Method})
	}
	for _, t := range texts {
		text := Text{t.Path, t.Path[strings.LastIndex(t.Path, "/")+1:], t.Text, t.Prose, IsRedacted(c.Redacted, t.Path)}
		ours := strings.HasPrefix(c.Kind, "mail.") || strings.HasPrefix(c.Kind, "moltbook.")
		switch {
		case t.Prose, c.Kind == action.HTTPRequest && (t.Path == "/url" || t.Path == "/body"):
			c.Texts = append(c.Texts, text)
		case c.Kind == action.HTTPRequest && strings.HasPrefix(t.Path, "/headers/"): // its text has its name
			c.Details = append(c.Details, Text{Path: t.Path, Label: "header", Text: t.Text})
		case !ours || !slices.ContainsFunc(unspoken, func(path string) bool { return strings.HasPrefix(t.Path, path) }):
			c.Details = append(c.Details, text)
		}
	}
	slices.Reverse(c.Texts) // they come by path, and read best as title, content and URL, body
}

// IsRedacted reports whether policy replaced text at a path.
func IsRedacted(redactions []action.Redaction, path string) bool {
	return slices.ContainsFunc(redactions, func(r action.Redaction) bool { return r.Path == path })
}

// lastResult decodes the result of the last action of a kind that was done in the hold's run before the hold.
func (c *Card) lastResult(ctx context.Context, l *ledger.Ledger, kind string, into any) (bool, error) {
	held, err := l.Decision(ctx, c.ID)
	if err != nil {
		return false, err
	}
	earlier, err := l.FindInRun(ctx, ledger.RunFilter{Owner: c.Owner, Run: c.Run, Kind: kind, Before: held.Place}, 3)
	for _, e := range slices.Backward(earlier) {
		if e.Outcome == action.Done {
			return json.Unmarshal(e.Result, into) == nil, err
		}
	}
	return false, err
}

func (c *Card) findMail(ctx context.Context, l *ledger.Ledger, m action.MailMessage) error {
	var admitted action.MailAdmitResult
	found, err := c.lastResult(ctx, l, action.MailAdmit, &admitted)
	if found && len(m.From) > 0 {
		c.Answers = &Message{m.From[0].Address, m.Subject, admitted.Text}
	}
	return err
}

func (c *Card) findItem(ctx context.Context, l *ledger.Ledger) error {
	var read action.MoltbookItems
	var params action.MoltbookCommentParams
	found, err := c.lastResult(ctx, l, action.MoltbookRead, &read)
	if found && len(read.Items) > 0 && json.Unmarshal(c.Action.Params, &params) == nil {
		if item := read.Items[len(read.Items)-1]; item.PostID == params.PostID && item.CommentID == params.ParentID {
			c.Answers = &Message{item.Author, item.Title, item.Content}
		}
	}
	return err
}

// Deed says in a few words what would happen.
func (c Card) Deed() string {
	switch c.Kind {
	case action.MailSend:
		return "send a reply"
	case action.MoltbookComment:
		return "publish a comment on Moltbook"
	case action.MoltbookPost:
		return "publish a post on Moltbook"
	case action.ToolCall:
		return "call a tool"
	case action.HTTPRequest:
		return "send an HTTP request"
	}
	return "use " + c.Kind
}
