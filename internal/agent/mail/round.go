package mail

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/agent"
)

// progress is what is stored of one message between steps. It is a stored format: add to it, and rename nothing.
type progress struct {
	Attempt int                 `json:"attempt,omitempty"`
	Digest  string              `json:"digest,omitempty"`  // of the message; all that is kept once the work is done
	Message *action.MailMessage `json:"message,omitempty"` // once it is read
	Claim   *claim              `json:"claim,omitempty"`   // while its admission is proposed
	Place   *place              `json:"place,omitempty"`   // once it is admitted
	Missing bool                `json:"missing,omitempty"` // it left the inbox before that
	Setback *setback            `json:"setback,omitempty"` // the last, if the owner is to hear of it

	Drafts   int                  `json:"drafts,omitempty"` // how many snapshots were taken; part of the model's keys
	Snapshot []action.Passage     `json:"snapshot,omitempty"`
	TakenAt  time.Time            `json:"taken_at,omitzero"`
	Readers  []action.MailAddress `json:"readers,omitempty"` // whom the snapshot is fit for; the sender is first
	Turns    int                  `json:"turns,omitempty"`   // how often the drafter called tools on this snapshot
	Notes    []string             `json:"notes,omitempty"`   // for the operator

	Reply  *action.MailSendParams   `json:"reply,omitempty"` // the final bytes
	Judged bool                     `json:"judged,omitempty"`
	Judge  *action.ModelJudgeResult `json:"judge,omitempty"` // only to be shown
	// The body before policy redacted it. That is what is first proposed, so that the decision tells of the redaction.
	Unredacted string `json:"unredacted,omitempty"`
	// A reply is never drafted anew once it was shown to a person and not rejected, or once its key is reserved.
	Shown    bool `json:"shown,omitempty"`
	Reserved bool `json:"reserved,omitempty"`
	agent.Waiting
}

type job = agent.Job[progress]

// A round takes all open work as far as it can go.
type round struct {
	*Assistant
	fresh   bool // the operator has just started the assistant, and may have fixed what failed
	broken  error
	failing bool            // some work waits after a failure
	tried   map[string]bool // the work that has met its obstacle in this round
}

// run admits all that has arrived before it answers any, so that only a thread's newest message is answered.
func (r *round) run(ctx context.Context) error {
	if err := r.Interrupted(ctx); err != nil {
		return err
	}
	r.tried = map[string]bool{}
	arrivals, err := r.readAll(ctx)
	if err != nil {
		return err
	}
	admitted, err := r.admitAll(ctx, parentsFirst(arrivals))
	if err != nil {
		return err
	}
	for _, id := range admitted {
		j, err := r.load(ctx, id)
		if err != nil {
			return err
		}
		if err := r.advance(ctx, j, r.answer, func() bool { return j.Data.Place != nil }); err != nil {
			return err
		}
	}
	return r.noteIfGood(ctx)
}

// noteIfGood tells the ledger of a round in which no work waited on a failure and the inbox could be read. An idle
// assistant has a round every two seconds, so it does that only once a minute.
func (r *round) noteIfGood(ctx context.Context) error {
	if r.failing || !r.fresh && r.Now().Sub(r.noted) < time.Minute {
		return nil
	}
	inbox, _, err := InboxHealth(ctx, r.State)
	if err != nil || inbox.Trouble != "" || inbox.Read.IsZero() {
		return err
	}
	r.noted = r.Now()
	return r.State.GoodRound(ctx)
}

func (r *round) readAll(ctx context.Context) (arrivals []*arrival, err error) {
	ids, err := r.State.OpenWork(ctx)
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		j, err := r.load(ctx, id)
		if err != nil {
			return nil, err
		}
		if err := r.advance(ctx, j, r.read, func() bool { return j.Data.Message == nil }); err != nil {
			return nil, err
		}
		if m := j.Data.Message; m != nil {
			arrivals = append(arrivals, &arrival{id, m.Ref, m.Parents})
		}
	}
	return arrivals, nil
}

// admitAll returns the work that is admitted and open. Whatever shares a thread with a message that waits for
// admission waits behind it. A command that finds its thread waits only behind other commands, or a reply could leave
// after the owner has asked for silence.
func (r *round) admitAll(ctx context.Context, arrivals []*arrival) (admitted []string, err error) {
	all, commands := queue{}, queue{}
	for _, a := range arrivals {
		j, err := r.load(ctx, a.id)
		if err != nil {
			return nil, err
		}
		unadmitted := func() bool { return j.Open() && j.Data.Message != nil && j.Data.Place == nil }
		waits, command := all.holdsUp(a), unadmitted() && r.isCommand(j.Data.Message)
		if waits && command && !commands.holdsUp(a) {
			parent, _, err := r.locate(ctx, j.Data.Message)
			if err != nil {
				return nil, err
			}
			waits = parent == ""
		}
		if !waits {
			if err := r.advance(ctx, j, r.admit, unadmitted); err != nil {
				return nil, err
			}
		}
		if unadmitted() {
			all.add(a)
			if command {
				commands.add(a)
			}
		} else if j.Open() {
			admitted = append(admitted, a.id)
		}
	}
	return admitted, nil
}

func (r *round) load(ctx context.Context, id string) (*job, error) {
	j, err := agent.LoadJob[progress](ctx, r.Env, id)
	if err == nil {
		reopen(j)
	}
	return j, err
}

// advance takes a step for as long as the work needs it and is due. Each step stores its result or its obstacle.
func (r *round) advance(ctx context.Context, j *job, step func(context.Context, *job) error, needed func() bool) error {
	for j.Open() && needed() && !r.tried[j.ID] {
		if j.NotBefore.After(r.Now()) && (!r.fresh || j.Failures == 0) {
			r.failing = r.failing || j.Failures > 0
			return nil
		}
		if err := r.Interrupted(ctx); err != nil {
			return err
		}
		if err := step(ctx, j); err != nil {
			return err
		}
	}
	return nil
}

// reopen drops what led to the closing of work that an operator has reopened.
func reopen(j *job) {
	p := &j.Data
	if p.Attempt == j.Attempt {
		return
	}
	p.Attempt, p.Hold = j.Attempt, ""
	if p.Place == nil {
		p.Message = nil
	}
	if !p.Shown && !p.Reserved {
		p.Snapshot, p.Reply, p.Judged, p.Judge = nil, nil, false, nil
	}
}

// setBack defers or closes the work, and tells the operator.
func (r *round) setBack(ctx context.Context, j *job, d action.Decision) error {
	r.tried[j.ID] = true
	if agent.Broken(d) {
		r.broken, r.failing = errors.New(agent.Why(d)), true
	}
	j.Data.Missing = d.Permanent && j.Data.Place == nil
	e := event(j, Deferred, d)
	var err error
	if j.Data.Setback, err = r.setbackOf(ctx, j, d); err != nil {
		return err
	}
	saved, err := j.SetBack(ctx, d, notePrefix(e.From))
	if j.State == ledger.WorkClosed {
		e.Status = Closed
	}
	if saved {
		r.Report(e)
	}
	return err
}

func notePrefix(from string) string {
	if from == "" {
		return ""
	}
	return "from " + from + ": "
}

func event(j *job, status string, d action.Decision) Event {
	d.Action, d.Result = nil, nil
	e := Event{ID: j.ID, Status: status, Decision: d, Judge: j.Data.Judge}
	if m := j.Data.Message; m != nil {
		e.Subject, e.From = m.Subject, sender(m).Address
	}
	if j.Data.Reply != nil {
		e.Reply = j.Data.Reply.Body
	}
	if j.Data.Reply != nil || status == Silent || status == Muted || status == Unmuted {
		e.Notes = j.Data.Notes
	}
	return e
}

// key names one step of one piece of work.
func key(step string, j *job, variant any) string {
	sum := sha256.Sum256([]byte(j.ID))
	return fmt.Sprintf("%s:%x:%v", step, sum[:16], variant)
}
