package custom

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/agent"
	"github.com/writ-engine/writ/internal/plainjson"
)

// maxFailures is how often a call that fails in passing is tried again, before the model is told. That takes five
// minutes.
const maxFailures = 5

// What became of a call, besides [Done] and [Unknown].
const (
	failed  = "failed"
	denied  = "denied"
	invalid = "invalid" // no such tool, or not its arguments
)

// A call is one that the model made. It has no status until it has its result.
type call struct {
	action.AnsweredCall
	Status string `json:"status,omitempty"`
	agent.Waiting
}

func newCall(asked action.ModelCall) (c call) {
	c.Name, c.Arguments = asked.Name, canonical(asked.Arguments)
	return c
}

func (c call) same(other call) bool {
	return c.Name == other.Name && string(canonical(c.Arguments)) == string(canonical(other.Arguments))
}

// unanswered returns the rest of the last turn.
func (p *progress) unanswered() []call {
	if len(p.Turns) == 0 {
		return nil
	}
	turn := p.Turns[len(p.Turns)-1]
	if i := slices.IndexFunc(turn, func(c call) bool { return c.Status == "" }); i >= 0 {
		return turn[i:]
	}
	return nil
}

func (p *progress) calls() (all []CallEvent) {
	for _, c := range slices.Concat(p.Turns...) {
		if c.Status == "" && c.Hold != "" {
			c.Status = Held
		}
		all = append(all, CallEvent{c.Name, c.Arguments, c.Status})
	}
	return all
}

// call proposes the next call, and stores what the model will be told of it.
func (r *round) call(ctx context.Context, j *job) error {
	tools, err := r.offered(ctx, j)
	if err != nil {
		return err
	}
	c, as := &j.Data.unanswered()[0], r.in(j)
	a, err := proposal(j, tools, *c)
	if err != nil && c.Hold == "" {
		// It has no server, so no grant could make it real. It is proposed so that the record shows its denial.
		d := as.Submit(ctx, action.New(action.ToolCall, action.ToolCallParams{Tool: c.Name, Arguments: c.Arguments}, ""))
		if d.Deferred() {
			return r.setBack(ctx, j, d)
		}
	}
	if err != nil {
		c.Status, c.Result = invalid, "The call was not made: "+err.Error()
		return r.saveTurn(ctx, j)
	}
	if c.Hold == "" {
		if judged, err := r.judge(ctx, j, a); !judged || err != nil {
			return err
		}
	}
	d := agent.Try(ctx, as, a, c.Waiting)
	switch {
	case d.Verdict == action.Hold:
		if err := r.wait(ctx, j, &c.Waiting, d); err != nil {
			return err
		}
		return r.askAhead(ctx, j, tools)
	case d.Outcome == action.Unknown:
		c.Status = Unknown
		return r.stop(ctx, j, Unknown, fmt.Sprintf(
			"it is unknown whether its call of %s took effect: look, and then run `writ mark %s`", c.Name, d.ID))
	case d.Outcome == action.Started, d.Deferred() && (d.Verdict == action.Deny || j.Failures < maxFailures):
		return r.setBack(ctx, j, d)
	}
	c.Status, c.Result = outcome(d, r.Context)
	return r.saveTurn(ctx, j)
}

// proposal makes the action of a call. Its key counts the same calls that were done before it, so one that failed is
// tried again under the same key, even if another runner has meanwhile got it done.
func proposal(j *job, tools []Tool, c call) (action.Action, error) {
	i := slices.IndexFunc(tools, func(t Tool) bool { return t.Name == c.Name })
	if i < 0 {
		var names []string
		for _, t := range tools {
			names = append(names, t.Name)
		}
		return action.Action{}, fmt.Errorf("there is no tool %q. The tools are: %s", c.Name, strings.Join(names, ", "))
	}
	kind, params, err := tools[i].params(canonical(c.Arguments))
	before := 0
	for _, earlier := range slices.Concat(j.Data.Turns...) {
		if earlier.Status == Done && earlier.same(c) {
			before++
		}
	}
	return keyed(j, kind, params, before), err
}

// askAhead queues the later calls of a held turn that would be held too, so that a person sees all of them at once.
// They are still made in their order.
func (r *round) askAhead(ctx context.Context, j *job, tools []Tool) error {
	as := r.in(j)
	for i := 1; i < len(j.Data.unanswered()); i++ {
		c := &j.Data.unanswered()[i]
		a, err := proposal(j, tools, *c)
		if err != nil || c.Hold != "" || slices.ContainsFunc(j.Data.unanswered()[:i], c.same) {
			continue
		}
		if judged, err := r.judge(ctx, j, a); !judged || err != nil {
			return err
		}
		if as.Decide(ctx, a).Verdict != action.Hold {
			continue
		}
		if d := as.Submit(ctx, a); d.Verdict == action.Hold {
			if err := r.wait(ctx, j, &c.Waiting, d); err != nil {
				return err
			}
		}
	}
	return nil
}

// judge asks for a verdict if policy wants one. The adapter hands that to policy, which is what stops a refused call.
func (r *round) judge(ctx context.Context, j *job, a action.Action) (done bool, err error) {
	if !r.Judge || !r.in(j).Decide(ctx, a).Because("task.unjudged") {
		return true, nil
	}
	saw := append([]action.Passage{{Text: "Its instructions:\n" + r.Instructions}}, r.passages(j)...)
	for _, c := range slices.Concat(j.Data.Turns...) {
		if c.Status != "" {
			text := fmt.Sprintf("%s %s gave:\n%s", c.Name, c.Arguments, c.Result)
			saw = append(saw, action.Passage{Text: text, Untrusted: true})
		}
	}
	params := action.ModelJudgeParams{Prompt: saw, Text: string(a.Params), Call: true}
	return r.ask(ctx, j, keyed(j, action.ModelJudge, params, 0), nil)
}

// outcome tells the model what came of a call. A result is cut to about a third of a context of so many tokens.
func outcome(d action.Decision, context int) (status, text string) {
	switch {
	case d.Because(action.RuleHoldEnded):
		return denied, "The call was not made: it needed a person's approval, and got none in time."
	case d.Verdict != action.Allow:
		return denied, "Writ denied this call, so it was not made. " + agent.Why(d)
	case d.Outcome != action.Done:
		return failed, "The call failed: " + d.Error
	}
	result := readResult(d)
	if text = cut(strings.Join(result.texts, "\n"), context); result.isError {
		text = "The tool answered with an error: " + text
	}
	if d.Action != nil { // the model would otherwise believe that its own arguments were sent
		text += "\nThe call was made in an edited or redacted form: " + cut(string(d.Action.Params), context)
	}
	return Done, text
}

func cut(text string, bytes int) string {
	if bytes = min(bytes, maxStored/4); len(text) <= bytes {
		return text
	}
	return fmt.Sprintf("%s\n(cut short: %d more bytes)", strings.ToValidUTF8(text[:bytes], ""), len(text)-bytes)
}

// withHints says why an action was not done, and what to try.
func withHints(d action.Decision) string {
	text := agent.Why(d)
	for _, reason := range d.Reasons {
		if reason.Hint != "" {
			text += "; " + reason.Hint
		}
	}
	return text
}

// canonical writes JSON with its keys in order.
func canonical(data json.RawMessage) json.RawMessage {
	var value any
	if plainjson.Unmarshal(data, &value) != nil {
		return data
	}
	sorted, _ := plainjson.Marshal(value) // it came from JSON
	return sorted
}
