// Package review gathers what a person must see to answer a hold, the same for the terminal and the console. All of it
// comes from the record, and none from the agent's own state. Every string in a [Card] may be hostile.
// Start with [Load].
package review

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/kinds"
)

// A Card is a hold with its context.
type Card struct {
	ledger.Approval
	ledger.FollowUp
	Recipients, Origins []string

	Answers *kinds.Message // what it answers, if the record shows that
	Details []Text         // what else would leave, such as a subject or a header
	Texts   []Text         // its words: the prose, or else the URL and body. A person can edit these.
	Judge   *action.ModelJudgeResult
	Exact   string // the whole action, as indented JSON
}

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
			Run      json.RawMessage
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
	var run struct{ Task json.RawMessage }
	if _ = json.Unmarshal(input.Facts.Run, &run); run.Task != nil && a.Kind == action.ToolCall {
		c.offerArguments()
	}
	if kind := kinds.Find(a.Kind); kind.Answers != nil {
		c.Answers, err = c.answered(ctx, l, kind, input.Facts.Run)
	}
	return c, err
}

// readable undoes the escapes that only HTML needs. A backslash of the text's own stays as it is.
var readable = strings.NewReplacer(`\\`, `\\`, `\u003c`, "<", `\u003e`, ">", `\u0026`, "&")

func (c *Card) sort(texts []engine.Text) {
	if c.Kind == action.ToolCall {
		c.Details = ToolDetails(c.Action)
		return
	}
	var request action.HTTPRequestParams
	if c.Kind == action.HTTPRequest && json.Unmarshal(c.Action.Params, &request) == nil {
		c.Details = append(c.Details, Text{Path: "/method", Label: "method", Text: request.Method})
	}
	placement := kinds.Find(c.Kind).Placement
	for _, t := range texts {
		text := Text{t.Path, t.Path[strings.LastIndex(t.Path, "/")+1:], t.Text, t.Prose, IsRedacted(c.Redacted, t.Path)}
		switch {
		case t.Prose, c.Kind == action.HTTPRequest && (t.Path == "/url" || t.Path == "/body"):
			c.Texts = append(c.Texts, text)
		case c.Kind == action.HTTPRequest && strings.HasPrefix(t.Path, "/headers/"): // its text has its name
			c.Details = append(c.Details, Text{Path: t.Path, Label: "header", Text: t.Text})
		case !slices.ContainsFunc(placement, func(path string) bool { return strings.HasPrefix(t.Path, path) }):
			c.Details = append(c.Details, text)
		}
	}
	slices.Reverse(c.Texts) // they come by path, and read best as title, content and URL, body
}

// offerArguments lets a person edit the arguments that are strings. Only a task's model is told of that: a host would
// block an edited call, and the gateway's caller would take its own for made.
func (c *Card) offerArguments() {
	var call struct{ Arguments map[string]any }
	_ = json.Unmarshal(c.Action.Params, &call) // it was held, so it fits its schema
	for _, name := range slices.Sorted(maps.Keys(call.Arguments)) {
		if text, isString := call.Arguments[name].(string); isString && plainKey.MatchString(name) {
			path := "/arguments/" + name
			c.Texts = append(c.Texts, Text{path, "argument " + name, text, false, IsRedacted(c.Redacted, path)})
			c.Details = slices.DeleteFunc(c.Details, func(t Text) bool { return t.Text == name+": "+text && t.Path != "/tool" })
		}
	}
}

// IsRedacted reports whether policy replaced text at a path.
func IsRedacted(redactions []action.Redaction, path string) bool {
	return slices.ContainsFunc(redactions, func(r action.Redaction) bool { return r.Path == path })
}

// answered looks for the message in the last read that was done in the hold's run before the hold.
func (c Card) answered(ctx context.Context, l *ledger.Ledger, k kinds.Kind, facts []byte) (*kinds.Message, error) {
	held, err := l.Decision(ctx, c.ID)
	if err != nil {
		return nil, err
	}
	earlier, err := l.FindInRun(ctx, ledger.RunFilter{Owner: c.Owner, Run: c.Run, Kind: k.ReadBy, Before: held.Place}, 3)
	for _, e := range slices.Backward(earlier) {
		if e.Outcome == action.Done && e.Result == nil { // it was pruned
			break
		} else if e.Outcome == action.Done {
			return k.Answers(kinds.Record{Params: c.Action.Params, Result: e.Result, RunFacts: facts}), err
		}
	}
	return nil, err
}

// Intent says in a few words what would happen.
func (c Card) Intent() string { return cmp.Or(kinds.Find(c.Kind).Intent, "use "+c.Kind) }
