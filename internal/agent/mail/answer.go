package mail

import (
	"context"
	"encoding/json"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/agent"
)

const snapshotLife = time.Hour // it tells the time, so an old one would mislead

// answer takes the next step of an admitted message.
func (r *round) answer(ctx context.Context, j *job) error {
	switch p := &j.Data; {
	case p.Reply == nil && (p.Snapshot == nil || r.Now().Sub(p.TakenAt) > snapshotLife):
		return r.snapshot(ctx, j)
	case p.Reply == nil:
		return r.draft(ctx, j)
	case !p.Judged:
		return r.judge(ctx, j)
	}
	return r.send(ctx, j)
}

// prompt makes a model call. Policy wants to know first where the model runs.
func prompt(ctx context.Context, as *engine.Agent, j *job, call action.Action, result any) (action.Decision, bool) {
	inspect := action.New(action.ModelInspect, action.ModelInspectParams{Thread: j.Data.Place.Thread}, "")
	if d, ok := agent.Do(ctx, as, inspect, nil); !ok {
		return d, false
	}
	return agent.Do(ctx, as, call, result)
}

// judge only asks. The adapter hands the verdict to policy, which is what keeps a refused reply from being sent.
func (r *round) judge(ctx context.Context, j *job) error {
	p := &j.Data
	var verdict action.ModelJudgeResult
	d, ok := prompt(ctx, r.Agent.InRun(j.ID), j, action.New(action.ModelJudge, action.ModelJudgeParams{
		Prompt: p.Snapshot, Text: p.Reply.Body, Thread: p.Place.Thread,
	}, key("judge", j, p.Drafts)), &verdict)
	if !ok {
		return r.setBack(ctx, j, d)
	}
	p.Judged, p.Judge = true, &verdict
	_, err := j.Advance(ctx, "judged")
	return err
}

// sendAction takes its key from the incoming message, so that no second draft can be a second reply.
func sendAction(reply *action.MailSendParams) action.Action {
	return action.New(action.MailSend, reply, "reply:"+reply.Ref)
}

func (r *round) send(ctx context.Context, j *job) error {
	p, reply := &j.Data, *j.Data.Reply
	if p.Unredacted != "" && !p.Shown && !p.Reserved {
		reply.Body = p.Unredacted
	}
	d := agent.Submit(ctx, r.Agent.InRun(j.ID), sendAction(&reply), p.Waiting)
	p.Shown = (p.Shown || d.Verdict == action.Hold) && !d.Because("autonomy.rejected")
	p.Reserved = p.Reserved || d.Verdict == action.Allow
	switch {
	case d.Verdict == action.Hold:
		return r.wait(ctx, j, d)
	case d.Outcome != action.Done:
		return r.setBack(ctx, j, d)
	}
	var result action.MailSendResult
	if json.Unmarshal(d.Result, &result) == nil { // a dry run has no result
		p.Notes = append(p.Notes, result.Warnings...)
	}
	if d.Action != nil { // the thread remembers what left, which a person may have written
		if err := json.Unmarshal(d.Action.Params, p.Reply); err != nil {
			return err
		}
	}
	if d.Edited {
		p.Judge = nil
	}
	sent := entry{At: d.At, Audience: parties(p.Readers), Text: p.Reply.Body}
	if err := r.State.Put(ctx, p.Place.key()+"/reply", sent); err != nil {
		return err
	}
	return r.finish(ctx, j, Sent, d)
}

// wait leaves the reply with its hold. Each round proposes it again, so a newer message on the thread withdraws it.
func (r *round) wait(ctx context.Context, j *job, d action.Decision) error {
	r.tried[j.ID] = true
	isNew := j.Data.Hold != d.ID
	if isNew || j.Decision != d.ID {
		j.Data.Hold, j.Data.HoldUntil, j.Decision = d.ID, d.ExpiresAt, d.ID
		if saved, err := j.Advance(ctx, "held: the reply waits for approval"); !saved {
			return err
		}
	}
	if isNew || r.fresh {
		r.Report(event(j, Held, d))
	}
	return nil
}

func (r *round) finish(ctx context.Context, j *job, status string, d action.Decision) error {
	e := event(j, status, d)
	j.Data = progress{Digest: j.Data.Digest}
	saved, err := j.Finish(ctx, d, status)
	if saved {
		r.Report(e)
	}
	return err
}
