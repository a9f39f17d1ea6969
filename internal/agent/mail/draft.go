package mail

import (
	"cmp"
	"context"
	_ "embed" // for the prompt
	"encoding/json"
	"fmt"
	"strings"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/agent"
)

// DrafterPrompt is the built-in one.
//
//go:embed drafter.txt
var DrafterPrompt string

const (
	draftTokens = 600
	maxTurns    = 3 // in which the drafter may call tools; in the next it must write
)

// draft asks the drafter once. It either writes, or calls tools and is asked again with what came of them.
func (r *round) draft(ctx context.Context, j *job) error {
	p := &j.Data
	params := action.ModelGenerateParams{
		System: cmp.Or(r.Prompt, DrafterPrompt), Prompt: p.Snapshot, Thread: p.Place.Thread,
		MaxTokens: cmp.Or(r.DraftTokens, draftTokens),
	}
	offered := r.Search && p.Turns < maxTurns
	if offered {
		params.Tools = []action.ModelTool{SearchTool}
	}
	var draft action.ModelGenerateResult
	call := action.New(action.ModelGenerate, params, key("draft", j, fmt.Sprint(p.Drafts, ".", p.Turns)))
	d, ok := prompt(ctx, r.Agent.InRun(j.ID).Delegate(drafter), j, call, &draft)
	switch {
	case !ok && offered && d.Permanent && d.Kind == action.ModelGenerate: // not every model can call tools
		p.Turns, p.Notes = maxTurns, append(p.Notes, "the drafter was asked again without search: "+d.Error)
		_, err := j.Advance(ctx, "ready to draft without search")
		return err
	case !ok:
		return r.setBack(ctx, j, d)
	case len(draft.Calls) > 0:
		return r.useTools(ctx, j, d, draft.Calls, offered)
	case agent.Declines(draft.Text):
		return r.finish(ctx, j, Silent, d)
	}
	return r.compose(ctx, j, draft.Text)
}

// compose makes the final bytes of a draft.
func (r *round) compose(ctx context.Context, j *job, draft string) error {
	p := &j.Data
	reply := action.MailSendParams{
		Ref: p.Message.Ref, Thread: p.Place.Thread, To: []string{p.Readers[0].Address}, Headers: p.Message.Reply,
		Body: sign(agent.PlainText(draft), r.Signature),
	}
	for _, copied := range p.Readers[1:] {
		reply.Cc = append(reply.Cc, copied.Address)
	}
	// The judge must see the bytes that would leave, so learn now what policy would redact.
	d := r.Agent.InRun(j.ID).Decide(ctx, sendAction(&reply))
	if halted(d) {
		return r.setBack(ctx, j, d)
	}
	p.Unredacted = ""
	if d.Action != nil {
		p.Unredacted = reply.Body
		if err := json.Unmarshal(d.Action.Params, &reply); err != nil {
			return err
		}
	}
	p.Reply, p.Judged = &reply, reply.Body == "" // there is nothing to judge, and policy will say so
	_, err := j.Advance(ctx, "drafted")
	return err
}

// sign leaves an empty body empty, so that policy sees it for what it is.
func sign(body, signature string) string {
	signature = strings.TrimSpace(signature)
	if body == "" || signature == "" {
		return body
	}
	return body + "\n\n-- \n" + signature
}
