package moltbook

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/agent"
)

const inspectEvery = time.Minute // well within the life of that fact

// A round is one pass over the platform.
type round struct {
	*Agent
	once      bool // it waits for no limit
	met       bool // the platform has had every chance to say whose the account is
	inspected time.Time

	answered bool  // the model has answered a prompt
	failure  error // the last time that it did not
	unread   bool  // a request to the platform failed
}

// run also tells the ledger of a good round: one that met no failure, even if a limit ended it midway.
func (r *round) run(ctx context.Context) error {
	err := r.steps(ctx)
	p, _ := errors.AsType[pause](err)
	limited := r.met && p.Verdict == action.Deny && !p.Because("moltbook.wait") && r.timed(ctx, p.Decision)
	if (err == nil || limited) && r.failure == nil && !r.unread {
		return cmp.Or(r.State.GoodRound(ctx), err)
	}
	return err
}

func (r *round) steps(ctx context.Context) error {
	if _, err := r.finishDrafts(ctx); err != nil {
		return err
	}
	for _, step := range []func(context.Context) error{r.meet, r.findReplies, r.draftOpenWork, r.readFeed, r.post} {
		if err := r.goOn(ctx); err != nil {
			return err
		}
		if err := step(ctx); err != nil {
			return err
		}
	}
	if !r.answered {
		return r.failure
	}
	return nil
}

// as returns the agent in its default run, which never ends.
func (r *round) as() *engine.Agent { return r.Env.Agent }

// meet asks the platform what policy must know of the account, until it has said so once.
func (r *round) meet(ctx context.Context) error {
	var status, me action.MoltbookAccount
	if r.self == "" {
		d, err := r.do(ctx, r.as(), action.New(action.MoltbookStatus, struct{}{}, ""), &status)
		if err == nil {
			err = r.goOn(ctx) // the answer may have set a brake
		}
		switch {
		case err != nil:
			return err
		case d.Outcome == action.Done && !status.Claimed:
			return pause{unclaimed: &status}
		case d.Outcome != action.Done && r.as().Decide(ctx, anyComment).Because(ruleAccount):
			return pause{Decision: d}
		}
		r.aged = false
	}
	if !r.aged {
		if _, err := r.read(ctx, action.MoltbookMe, struct{}{}, &me); err != nil {
			return err
		}
		r.aged = !me.Created.IsZero()
	}
	r.learnName(cmp.Or(me.Name, status.Name))
	return nil
}

func (r *round) learnName(name string) { r.self = cmp.Or(strings.ToLower(name), r.self) }

func (r *round) own(item action.MoltbookItem) bool { return item.Author != "" && item.Author == r.self }

// do submits a read, a vote or a model call, and sits out a brief denial. What would put off the next such action too
// is a pause. Any other ending is in the decision.
func (r *round) do(ctx context.Context, as *engine.Agent, a action.Action, result any) (action.Decision, error) {
	for waits := 0; ; waits++ {
		if err := r.Interrupted(ctx); err != nil {
			return action.Decision{}, err
		}
		d, _ := agent.Do(ctx, as, a, result)
		if d.Verdict != action.Deny || !d.Deferred() {
			return d, ctx.Err()
		} else if r.once || waits == maxWaits || !r.brief(ctx, d) {
			return d, pause{Decision: d}
		}
		r.Sleep(ctx, d.RetryAt.Sub(d.At)+margin)
	}
}

// read reports whether the platform answered. If it did not, the round goes on without that.
func (r *round) read(ctx context.Context, kind string, params, result any) (bool, error) {
	d, err := r.do(ctx, r.as(), action.New(kind, params, ""), result)
	if err != nil || d.Outcome == action.Done {
		return err == nil, err
	}
	r.unread = r.unread || d.Deferred()
	target, _ := params.(action.MoltbookTarget)
	r.Report(Event{About: Round, Status: Skipped, PostID: target.PostID, Decision: d})
	return false, r.goOn(ctx) // the answer may have set a brake
}

// generate asks the model. If that cannot be asked at all, it returns a pause. A failure of one prompt is none: the
// text may be its cause, and would then stand first in every round.
func (r *round) generate(
	ctx context.Context, as *engine.Agent, params action.ModelGenerateParams,
) (string, action.Decision, error) {
	if r.Now().Sub(r.inspected) > inspectEvery { // policy wants to know first where the model runs
		d, err := r.do(ctx, as, action.New(action.ModelInspect, action.ModelInspectParams{}, ""), nil)
		if err == nil && d.Outcome != action.Done {
			err = pause{Decision: d}
		}
		if err != nil {
			return "", d, err
		}
		r.inspected = r.Now()
	}
	var answer action.ModelGenerateResult
	d, err := r.do(ctx, as, action.New(action.ModelGenerate, params, ""), &answer)
	switch {
	case err != nil:
	case d.Because("domains.cloud_model", "grants.kind"):
		err = pause{Decision: d}
	case d.Deferred(): // the next prompt waits until the server has shown that it is up
		r.failure, r.inspected = pause{Decision: d}, time.Time{}
	case d.Outcome == action.Done:
		r.answered = true
	}
	return answer.Text, d, err
}
