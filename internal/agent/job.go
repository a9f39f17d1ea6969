// Package agent holds what Writ's agents share: how work is stored step by step, put off and closed.
//
// An agent is given a way to propose and its own state, and nothing else. It imports no adapter and nothing that
// reaches the network, the file system or another process, and the linter keeps it so.
package agent

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
)

const (
	firstBackoff = 10 * time.Second
	lastBackoff  = 10 * time.Minute
	maxAge       = 7 * 24 * time.Hour // a backstop; policy usually closes work sooner
)

// Env is all that an agent gets.
type Env struct {
	Agent *engine.Agent
	State *ledger.State
	Now   func() time.Time
	// Interrupt, if set, is asked before each step. An error ends the agent's run with its work as it is stored.
	Interrupt func(context.Context) error
}

// Interrupted returns the reason, if any, for which the agent must take no further step.
func (e Env) Interrupted(ctx context.Context) error {
	if ctx.Err() != nil || e.Interrupt == nil {
		return ctx.Err()
	}
	return e.Interrupt(ctx)
}

// A Job is work with its data decoded.
type Job[Data any] struct {
	ledger.Work
	Data Data

	env Env
}

// LoadJob returns a piece of work as it is stored now. Another runner may have ended it.
func LoadJob[Data any](ctx context.Context, env Env, id string) (*Job[Data], error) {
	w, err := env.State.Work(ctx, id)
	if err != nil {
		return nil, err
	}
	j := &Job[Data]{Work: w, env: env}
	return j, json.Unmarshal(w.Data, &j.Data)
}

// Open reports whether the work is neither done nor closed.
func (j *Job[Data]) Open() bool { return j.State == ledger.WorkOpen }

// Advance stores a step that succeeded. See [Job.Finish] for its result.
func (j *Job[Data]) Advance(ctx context.Context, note string) (bool, error) {
	j.Failures, j.NotBefore, j.Note = 0, time.Time{}, note
	return j.Save(ctx)
}

// Finish ends the work as done. It reports false if another runner stored a step first: the job is then as that
// runner left it.
func (j *Job[Data]) Finish(ctx context.Context, d action.Decision, note string) (bool, error) {
	j.State, j.Decision = ledger.WorkDone, d.ID
	return j.Advance(ctx, note)
}

// SetBack defers the work if the decision that stopped it is worth proposing again, and else closes it. The note
// goes before the reason. See [Job.Finish] for its result.
func (j *Job[Data]) SetBack(ctx context.Context, d action.Decision, note string) (bool, error) {
	now := j.env.Now()
	j.Decision, j.Note = d.ID, note+Why(d)
	switch {
	case !d.Deferred():
		j.State = ledger.WorkClosed
	case now.Sub(j.Opened) > maxAge:
		j.State, j.Note = ledger.WorkClosed, j.Note+"; given up after 7 days"
	case d.RetryAt.After(now):
		j.NotBefore, j.Failures = d.RetryAt, 0
	case d.Because(action.RuleStopped): // a resume should not take long to show
		j.NotBefore, j.Failures = now.Add(Backoff(1)), 1
	default:
		j.NotBefore, j.Failures = now.Add(Backoff(j.Failures)), j.Failures+1
	}
	return j.Save(ctx)
}

// Save stores the data, and keeps the count of failures. See [Job.Finish] for its result.
func (j *Job[Data]) Save(ctx context.Context) (bool, error) {
	err := j.env.State.SaveWork(ctx, &j.Work, j.Data)
	if err != nil && !errors.Is(err, ledger.ErrChanged) {
		return false, err
	}
	j.Data = *new(Data)
	return err == nil, json.Unmarshal(j.Work.Data, &j.Data)
}

// Backoff is how long to wait after so many failures in a row, not counting this one.
func Backoff(failures int) time.Duration { return min(firstBackoff<<min(failures, 10), lastBackoff) }

// Why says in one line what kept an action from being done.
func Why(d action.Decision) string {
	if d.Verdict == action.Allow {
		return d.Kind + " " + string(d.Outcome) + ": " + d.Error
	}
	parts := make([]string, len(d.Reasons))
	for i, r := range d.Reasons {
		parts[i] = r.Rule + ": " + r.Message
	}
	return strings.Join(parts, "; ")
}
