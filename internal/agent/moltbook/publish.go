package moltbook

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/agent"
	"github.com/writ-engine/writ/internal/agent/moltbook/challenge"
)

const solveWithin = 2 * time.Minute // of a challenge's five

// publish proposes the draft. From here on the end of the session is not heeded: a write that is cut off is unknown,
// and a challenge that is left counts against the account.
func (r *round) publish(ctx context.Context, j *job) (bool, error) {
	if err := r.Interrupted(ctx); err != nil {
		return false, err
	}
	ctx = context.WithoutCancel(ctx)
	t, run, write := &j.Data, r.as().InRun(j.ID), publishing(j, *j.Data.Draft)
	if !j.NotBefore.IsZero() { // a draft that was put off already adds nothing to the record by waiting on
		if d := run.Decide(ctx, write); d.Verdict == action.Deny && d.Deferred() {
			d.ID = j.Decision
			return r.setBack(ctx, j, d)
		}
	}
	d := agent.Submit(ctx, run, write, t.Waiting)
	if d.Action != nil { // the agent goes on with, and remembers, what policy made of its text
		if err := json.Unmarshal(d.Action.Params, t.Draft); err != nil {
			return false, err
		}
	}
	t.Allowed = t.Allowed || d.Verdict == action.Allow
	var receipt action.MoltbookReceipt
	_ = json.Unmarshal(d.Result, &receipt) // a dry run has no result
	switch {
	case d.Verdict == action.Hold:
		return r.wait(ctx, j, d)
	case d.Outcome == action.Unknown:
		return r.finish(ctx, j, Unknown, d, "")
	case d.Outcome != action.Done:
		return r.setBack(ctx, j, d)
	case receipt.Challenge != nil:
		t.Challenge, j.Decision = receipt.Challenge, d.ID
		return j.Advance(ctx, "published, and not yet verified")
	case receipt.Duplicate:
		return r.finish(ctx, j, Duplicate, d, "")
	case receipt.Hidden:
		return r.finish(ctx, j, Unverified, d, "the platform hides it, and gave no challenge that can be answered")
	}
	return r.finish(ctx, j, Published, d, "")
}

func (r *round) wait(ctx context.Context, j *job, d action.Decision) (bool, error) {
	isNew := j.Data.Hold != d.ID
	if isNew || !j.NotBefore.IsZero() {
		j.Data.Hold, j.Data.HoldUntil, j.Decision = d.ID, d.ExpiresAt, d.ID
		if saved, err := j.Advance(ctx, "held: the draft waits for approval"); !saved {
			return false, err
		}
	}
	if isNew || r.once {
		r.Report(event(j, Held, d))
	}
	return false, nil
}

// verify answers the challenge. The answer is stored first, so that a second try after a failure has the same bytes.
func (r *round) verify(ctx context.Context, j *job) (bool, error) {
	ctx = context.WithoutCancel(ctx)
	t := &j.Data
	if t.Answer == "" {
		t.Answer, t.Guess = r.solve(ctx, j)
		if t.Guess {
			return j.Advance(ctx, "published, with only a guess at its challenge")
		}
		return j.Advance(ctx, "published, and an answer to its challenge found")
	}
	var result action.MoltbookVerifyResult
	d, done := agent.Do(ctx, r.as().InRun(j.ID), action.New(action.MoltbookVerify, action.MoltbookVerifyParams{
		Write: t.Challenge.Write, Code: t.Challenge.Code, Answer: t.Answer, Guess: t.Guess,
	}, "verify:"+t.Challenge.Write), &result)
	switch {
	case done && result.Verified:
		return r.finish(ctx, j, Published, d, "")
	case d.Deferred():
		return r.setBack(ctx, j, d)
	}
	return r.finish(ctx, j, Unverified, d, result.Message)
}

// solve tries the rules, then the model, then the rules' best guess, and at last zero. To leave a challenge is a
// failure too, and one that counts only when it expires, perhaps after a success that should have reset the count.
func (r *round) solve(ctx context.Context, j *job) (answer string, guess bool) {
	text := j.Data.Challenge.Text
	if answer, sure := challenge.Solve(text); sure {
		return answer, false
	}
	ctx, cancel := context.WithTimeout(ctx, solveWithin)
	defer cancel()
	steady := *r.Agent
	steady.Interrupt = nil // an edited file is loaded after the answer
	named, _, _ := (&round{Agent: &steady, once: r.once}).generate(ctx, r.as().InRun(j.ID), solving(text))
	if answer, ok := challenge.Compute(named); ok {
		return answer, false
	}
	answer, _ = challenge.Guess(text)
	return cmp.Or(answer, "0.00"), true
}
