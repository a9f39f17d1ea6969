// Package notice tells the owner what needs them, through a webhook. A notice is made of fixed words, counts, the
// names of agents and accounts, and a link to the console. Each is an action of the operator, decided and recorded like
// any other, and no event is in two that may have gone out, however many processes watch the ledger.
//
// It trusts the ledger, and trusts the webhook's server with no more than that. Where notices may go, and how often,
// is policy's business. [Kinds] makes the adapter, and [Watcher.Run] proposes.
//
// A watcher looks every 5 seconds, and as its process ends. It waits until a look finds nothing new, for 30 seconds at
// most, so that a burst becomes one notice. A hold counts as expiring in its last hour, or in the last quarter of its
// life if that is shorter. A name that has more than 40 characters, or any but ASCII letters, digits, _ and -, is left
// out. ntfy gets plain text with the headers Title and Click, and Slack gets JSON with unfurl_links off.
//
// No agent waits for the webhook, whose request gets 5 seconds. After a denial, what still matters is told when policy
// allows it, and approving a held notice does not send it. After no connection, a redirect or a 4xx, it is tried again
// after 30 seconds, doubling up to 30 minutes. After no answer, a 303 or a 5xx, the outcome is unknown, and those
// events are not told again. A fault of the webhook is logged once, and is never itself the cause of a notice.
package notice

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/adapters/oauth"
	"github.com/writ-engine/writ/internal/agent"
)

const (
	run = "/notices" // and the id of the work that holds the memory

	interval  = 5 * time.Second
	patience  = 6           // looks for which a burst may grow before it is told
	claimLife = time.Minute // after which another watcher takes over a notice

	firstBackoff = 30 * time.Second
	lastBackoff  = 30 * time.Minute // so that a dead webhook leaves room under the daily limit
)

// A Watcher looks at the ledger and proposes notices. It needs every field, and is not safe for concurrent use.
type Watcher struct {
	Ledger   *ledger.Ledger
	Engine   func(context.Context) (*engine.Engine, error)
	Operator string // the agent that proposes
	SignIns  func() map[string]oauth.Status
	Console  func([]ledger.Runner) string // the start of each link
	Now      func() time.Time
	Warn     func(string)

	gathered, looks int // the size of the burst, and for how long it has grown
	warned          string
}

// memory is what all watchers of a ledger share. It is saved only if no other has saved it since it was read. It is a
// stored format: add to it, and rename nothing.
type memory struct {
	Told   []string `json:"told,omitempty"` // the digests of the open events that were told
	Claim  *claim   `json:"claim,omitempty"`
	Denied bool     `json:"denied,omitempty"` // the last notice was not allowed
}

// A claim is a notice that one watcher is about to propose. If that one dies, another proposes the same bytes under the
// same key, and so either sends it or learns what became of it.
type claim struct {
	Key     string                  `json:"key"`
	Notice  action.NoticeSendParams `json:"notice"`
	Digests []string                `json:"marks"`
}

func (c *claim) action() action.Action { return action.New(action.NoticeSend, c.Notice, c.Key) }

type job = agent.Job[memory]

// Run looks every few seconds until ctx ends, and lets a burst end before it tells of it.
func (w *Watcher) Run(ctx context.Context) {
	for ; ctx.Err() == nil; agent.Sleep(ctx, interval) {
		w.report(ctx, w.look(ctx, w.burstEnded))
	}
}

// Once looks once, and tells at once what is due.
func (w *Watcher) Once(ctx context.Context) {
	w.report(ctx, w.look(ctx, func(untold int) bool { return untold > 0 }))
}

// burstEnded reports whether there are events, and either none has come since the last look or they have waited enough.
func (w *Watcher) burstEnded(untold int) bool {
	if untold > w.gathered && w.looks < patience {
		w.gathered, w.looks = untold, w.looks+1
		return false
	}
	w.gathered, w.looks = 0, 0
	return untold > 0
}

// report warns of a fault once, until there is another or a notice has gone out.
func (w *Watcher) report(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil && err.Error() != w.warned {
		w.warned = err.Error()
		w.Warn("notices: " + w.warned)
	}
}

// look reads the memory before the events, so that a watcher whose view is older than the memory cannot save it.
func (w *Watcher) look(ctx context.Context, ripe func(untold int) bool) error {
	e, err := w.Engine(ctx)
	if err != nil {
		return err
	}
	j, err := w.load(ctx, e)
	if err != nil {
		return err
	}
	due := !j.NotBefore.After(w.Now())
	if j.Data.Claim != nil && !due { // a save now would keep its watcher from storing the outcome
		return nil
	}
	s, err := w.Ledger.Summary(ctx)
	if err != nil {
		return err
	}
	untold, current, err := w.untold(ctx, e, s, j)
	if err != nil || !current || !due || s.Stopped {
		return err
	}
	operator := e.Agent(w.Operator, engine.Auto).InRun(run)
	if j.Data.Claim != nil {
		return w.takeOver(ctx, operator, j)
	} else if !ripe(len(untold)) {
		return nil
	}
	notice := compose(untold, w.Console(s.Runners))
	notice.Text += w.approvers(ctx, untold)
	j.Data.Claim = &claim{Key: "notice:" + rand.Text(), Notice: notice, Digests: digests(untold)}
	if j.Data.Denied { // one denial is on record; until that changes policy is only asked, which records nothing
		if d := operator.Decide(ctx, j.Data.Claim.action()); d.Verdict != action.Allow {
			return trouble(d)
		}
	}
	return w.send(ctx, operator, j)
}

// takeOver waits out the denials that come before the engine looks at a key, since the notice may have gone out.
func (w *Watcher) takeOver(ctx context.Context, operator *engine.Agent, j *job) error {
	if d := operator.Decide(ctx, j.Data.Claim.action()); d.Because(action.RulePolicy, action.RuleInvalid) {
		return trouble(d)
	}
	return w.send(ctx, operator, j)
}

// load keeps the memory as work that is done, since work is what can be saved against other writers, and work that is
// done is shown nowhere.
func (w *Watcher) load(ctx context.Context, e *engine.Engine) (*job, error) {
	env := agent.Env{State: e.State(w.Operator), Now: w.Now}
	j, err := agent.LoadJob[memory](ctx, env, run)
	if err != nil && ctx.Err() == nil {
		if _, err = env.State.AddWork(ctx, run); err == nil {
			j, err = agent.LoadJob[memory](ctx, env, run)
		}
	}
	if err == nil && j.Open() {
		j.State = ledger.WorkDone
		_, err = j.Save(ctx)
	}
	return j, err
}

// untold returns the events that are yet to be told, and forgets those that have ended, so that a brake that is set
// again is told again. It reports false if another watcher was first.
func (w *Watcher) untold(ctx context.Context, e *engine.Engine, s ledger.Summary, j *job) ([]event, bool, error) {
	m, before := &j.Data, j.Data
	open, err := w.openEvents(ctx, e, s)
	if err != nil {
		return nil, false, err
	}
	closed, err := w.mailEvents(ctx)
	if err != nil {
		return nil, false, err
	}
	events, current := append(open, closed...), true
	all := digests(events)
	m.Told = slices.DeleteFunc(m.Told, func(digest string) bool { return !slices.Contains(all, digest) })
	if len(m.Told) != len(before.Told) {
		current, err = j.Save(ctx)
	}
	return slices.DeleteFunc(events, func(e event) bool { return slices.Contains(m.Told, e.digest()) }), current, err
}

// send stores the claim, proposes it, and stores what came of it. A crash in between leaves the claim to be taken over.
func (w *Watcher) send(ctx context.Context, operator *engine.Agent, j *job) error {
	j.NotBefore = w.Now().Add(claimLife)
	if claimed, err := j.Save(ctx); !claimed {
		return err
	}
	ctx = context.WithoutCancel(ctx) // to cut it off would only make its outcome unknown
	m := &j.Data
	d := operator.Submit(ctx, m.Claim.action())
	if d.Outcome == action.Started || d.Because(action.RuleLedger) { // what became of the key is not known yet
		return trouble(d)
	}
	if d.Outcome == action.Done || d.Outcome == action.Unknown {
		m.Told = append(m.Told, m.Claim.Digests...)
	}
	m.Claim, m.Denied, j.NotBefore = nil, d.Verdict != action.Allow, d.RetryAt
	if d.Outcome == action.Done {
		j.Failures, w.warned = 0, ""
	} else if d.Verdict == action.Allow {
		j.NotBefore = w.Now().Add(min(firstBackoff<<min(j.Failures, 10), lastBackoff))
		j.Failures++
	}
	_, err := j.Save(ctx)
	return errors.Join(trouble(d), err)
}

func digests(events []event) (all []string) {
	for _, e := range events {
		all = append(all, e.digest())
	}
	return all
}

// trouble says what kept a notice from the owner, if anything did.
func trouble(d action.Decision) error {
	switch {
	case d.Outcome == action.Done || d.Outcome == action.Started:
		return nil
	case len(d.Reasons) > 0 && d.Reasons[0].Hint != "":
		return fmt.Errorf("%s: %s", agent.Why(d), d.Reasons[0].Hint)
	}
	return errors.New(agent.Why(d))
}
