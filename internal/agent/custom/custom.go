// Package custom runs an agent that a user defines in writ.yaml: the usual loop of a model and its tools.
//
//	start, (prompt, call ...)..., end
//
// Each task is one piece of work and one run. A step is stored before the next is proposed, and each has a key, so a
// crash or a second runner repeats nothing. It judges no call: the model may ask for anything, and policy answers.
// Start with [Agent.Once].
package custom

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/agent"
)

const (
	pollWork = 2 * time.Second // how soon an approval or a retry is noticed
	pollBusy = 200 * time.Millisecond
)

// An Agent is one entry of writ.yaml.
type Agent struct {
	agent.Env
	Name, Instructions string
	// Tools returns those that the entry lists, and the listing tool, or why one of them is missing.
	Tools func(context.Context) ([]Tool, error)

	Task     string                    // what it does on schedule, or with each item
	Given    bool                      // the task is from the command line, and replaces the schedule and the listing
	Next     func(time.Time) time.Time // its schedule, if it has one
	ForEach  *ForEach
	MaxSteps int
	Judge    bool

	Context, AnswerTokens int // the model's

	Started bool // the runner before this one has started the round that was asked for
	Report  func(Event)

	inspected time.Time
	noted     time.Time
}

// What became of a task.
const (
	Done     = "done"
	Held     = "held"
	Deferred = "deferred"
	Closed   = "closed"
	Unknown  = "unknown" // it has ended, since one of its writes may have happened
	Warning  = "warning" // of no one task
)

// An Event tells the operator what became of a task.
type Event struct {
	Task     string          `json:"task"`
	Status   string          `json:"status"`
	Text     string          `json:"text,omitempty"` // the model's last answer, or the reason
	Calls    []CallEvent     `json:"calls,omitempty"`
	Decision action.Decision `json:"decision,omitzero"`
}

// A CallEvent is one of a task's calls.
type CallEvent struct {
	Tool      string          `json:"tool"`
	Arguments json.RawMessage `json:"arguments"`
	Status    string          `json:"status"` // done, failed, denied, invalid, held, or "" if it is still to come
}

// Once starts a round now, and takes each open task as far as it can go. It returns an error if something is broken,
// such as the model server, but not if policy refuses.
func (a *Agent) Once(ctx context.Context) error {
	if err := a.startAsked(ctx); err != nil {
		return err
	}
	return a.finish(ctx, true)
}

// Finish is [Agent.Once] without a new round.
func (a *Agent) Finish(ctx context.Context) error { return a.finish(ctx, false) }

func (a *Agent) finish(ctx context.Context, fresh bool) error {
	r := a.newRound(fresh)
	if err := r.run(ctx); err != nil {
		return err
	}
	return r.broken
}

// Run follows the schedule until the context ends. Without one it starts a round, and returns when that has ended.
func (a *Agent) Run(ctx context.Context) error {
	scheduled := a.Next != nil && !a.Given
	if !scheduled {
		if err := a.startAsked(ctx); err != nil {
			return err
		}
	}
	var warned string
	for fresh := true; ctx.Err() == nil; fresh = false {
		wait := pollWork
		if scheduled {
			next, err := a.startDue(ctx)
			if err != nil {
				return err
			}
			if until := next.Sub(a.Now()); until > 0 {
				wait = min(wait, until)
			}
		}
		r := a.newRound(fresh)
		err := r.run(ctx)
		if fault, unfit := errors.AsType[setupError](err); unfit && (!fresh || scheduled) {
			if fault.Error() != warned { // nobody may be there to start it again
				a.Report(Event{Status: Warning, Text: "the tasks wait until this is fixed: " + fault.Error()})
			}
			warned = fault.Error()
			agent.Sleep(ctx, agent.Backoff(0))
			continue
		} else if err != nil {
			return err
		}
		warned = ""
		if open, err := a.openWork(ctx); err != nil || !scheduled && len(open) == 0 {
			return errors.Join(err, r.unlisted)
		}
		agent.Sleep(ctx, wait)
	}
	return nil
}

// A setupError is a fault that each task would meet. It ends none, since no item is worked twice.
type setupError struct{ error }

// openWork returns the work that this runner is for: with a given task, only that.
func (a *Agent) openWork(ctx context.Context) ([]string, error) {
	ids, err := a.State.OpenWork(ctx)
	if a.Given {
		ids = slices.DeleteFunc(ids, func(id string) bool { return !strings.HasPrefix(id, a.roundPrefix()) })
	}
	return ids, err
}

// A round takes all open work as far as it can go.
type round struct {
	*Agent
	fresh    bool            // the operator has just started the agent, and may have fixed what failed
	tried    map[string]bool // the work that has met its obstacle in this round
	broken   error
	unlisted error // why a listing gave no items
	failing  bool  // some work waits after a failure
}

func (a *Agent) newRound(fresh bool) *round {
	return &round{Agent: a, fresh: fresh, tried: map[string]bool{}}
}

// in returns the agent in a task's run.
func (r *round) in(j *job) *engine.Agent { return r.Env.Agent.InRun(j.ID) }

// errBusy leaves a task to the runner that is ahead in it. The round comes back to it, since that one may have died.
var errBusy = errors.New("another runner has this task")

func (r *round) run(ctx context.Context) error {
	for {
		ids, err := r.openWork(ctx)
		if err = errors.Join(err, r.Interrupted(ctx)); err != nil {
			return err
		}
		ids = slices.DeleteFunc(ids, func(id string) bool { return r.tried[id] })
		if len(ids) == 0 {
			return r.noteIfGood(ctx)
		}
		busy := 0
		for _, id := range ids {
			if err := r.advance(ctx, id); errors.Is(err, errBusy) {
				busy++
			} else if err != nil {
				return err
			}
		}
		if busy == len(ids) {
			agent.Sleep(ctx, pollBusy)
		}
	}
}

// advance takes steps for as long as the work is open and due. Each step stores its result or its obstacle.
func (r *round) advance(ctx context.Context, id string) error {
	j, err := agent.LoadJob[progress](ctx, r.Env, id)
	if err != nil {
		return err
	}
	if j.Data.Attempt != j.Attempt { // an operator has reopened it
		j.Data = progress{Attempt: j.Attempt, brief: j.Data.brief}
	}
	if j.NotBefore.After(r.Now()) && (!r.fresh || j.Failures == 0) {
		r.tried[id], r.failing = true, r.failing || j.Failures > 0
	}
	for j.Open() && !r.tried[id] {
		if err := r.Interrupted(ctx); err != nil {
			return err
		}
		if err := r.step(ctx, j); err != nil {
			return err
		}
	}
	return nil
}

// noteIfGood tells the ledger of a round in which no work waited on a failure, at most once a minute.
func (r *round) noteIfGood(ctx context.Context) error {
	if r.failing || r.broken != nil || r.Now().Sub(r.noted) < time.Minute {
		return nil
	}
	r.noted = r.Now()
	return r.State.GoodRound(ctx)
}

// setBack defers the work, or ends it if the decision would only repeat.
func (r *round) setBack(ctx context.Context, j *job, d action.Decision) error {
	if d.Outcome == action.Started {
		return errBusy
	} else if ctx.Err() != nil {
		return ctx.Err()
	} else if !d.Deferred() {
		return r.stop(ctx, j, Closed, agent.Why(d))
	}
	r.tried[j.ID] = true
	if agent.Broken(d) {
		r.broken = fmt.Errorf("work is waiting for the next run: %s", agent.Why(d))
	}
	saved, err := j.SetBack(ctx, d, "")
	if saved && j.State == ledger.WorkClosed {
		r.report(j, Closed, j.Note, d)
	} else if saved {
		r.report(j, Deferred, "", d)
	}
	return err
}

func (r *round) report(j *job, status, text string, d action.Decision) {
	d.Action, d.Result = nil, nil
	r.Report(Event{Task: j.ID, Status: status, Text: text, Calls: j.Data.calls(), Decision: d})
}

// save stores a step that succeeded.
func save(ctx context.Context, j *job, note string) error {
	saved, err := j.Advance(ctx, note)
	if err == nil && !saved {
		return errBusy
	}
	return err
}
