package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/engine/policy"
	"github.com/writ-engine/writ/internal/app"
	"github.com/writ-engine/writ/internal/rego/inspect"
	"github.com/writ-engine/writ/internal/rego/load"
	"github.com/writ-engine/writ/internal/schema"
	"github.com/writ-engine/writ/internal/spelling"
)

// A Bench runs scenarios against one bundle.
type Bench struct {
	Bundle *policy.Bundle
	// Project gives the tiers, the addresses, the address book and the servers' URLs. It may be the zero Project.
	Project *app.Project
}

// A play is one scenario on its way.
type play struct {
	Scenario
	project *app.Project
	dir     string
	clock   atomic.Int64 // nanoseconds since Start
	ledger  *ledger.Ledger
	engine  *engine.Engine
	bundle  *policy.Bundle

	mailbox      mailbox
	accountKnown bool           // the agent has asked the platform about its account
	given        map[string]any // by kind, what its stub is given

	serial int      // of the action, which makes its ids and default texts its own
	last   proposal // for again
	hold   string   // the latest, for review
}

type proposal struct {
	agent, run string
	tier       engine.Tier
	action     action.Action
}

// String returns the name of the scenario, or else of its file.
func (s Scenario) String() string {
	return cmp.Or(s.Name, strings.TrimSuffix(filepath.Base(s.file), filepath.Ext(s.file)))
}

// Run plays a scenario until a step ends otherwise than it expects. The result's line is that step's.
func (b Bench) Run(ctx context.Context, s Scenario) inspect.TestResult {
	r := inspect.TestResult{Name: s.String(), File: s.file, Line: schema.Line(s.doc), Outcome: "pass"}
	p := &play{Scenario: s, project: b.Project}
	err := p.setUp(ctx, b.Bundle)
	for i := 0; i < len(s.Steps) && err == nil; i++ {
		if err = p.repeat(ctx, i); err != nil {
			r.Line = schema.Line(s.doc, "steps", strconv.Itoa(i))
		}
	}
	if p.ledger != nil {
		err = errors.Join(err, p.ledger.Close())
	}
	if err = errors.Join(err, os.RemoveAll(p.dir)); err != nil {
		r.Outcome, r.Detail = "error", err.Error()
	}
	if errors.As(err, new(surprise)) {
		r.Outcome = "fail"
	}
	return r
}

func (p *play) now() time.Time { return p.Start.Add(time.Duration(p.clock.Load())).UTC() }

func (p *play) setUp(ctx context.Context, bundle *policy.Bundle) (err error) {
	if bundle, err = p.adjust(ctx, bundle); err != nil {
		return fmt.Errorf("with this scenario's settings: %w", err)
	}
	p.bundle = bundle
	if p.dir, err = os.MkdirTemp("", "writ-scenario-"); err != nil {
		return err
	}
	kinds, err := p.kinds(bundle)
	if err != nil {
		return err
	}
	if p.ledger, err = ledger.Open(ctx, ledger.Config{Source: filepath.Join(p.dir, "writ.db"), Now: p.now}); err != nil {
		return err
	}
	p.engine, err = engine.New(engine.Config{Bundle: bundle, Ledger: p.ledger, Kinds: kinds, AddressBook: p.mailbox.book})
	return err
}

// adjust returns the bundle with the scenario's changes to the settings.
func (p *play) adjust(ctx context.Context, bundle *policy.Bundle) (*policy.Bundle, error) {
	if !p.Earned && p.Settings == nil {
		return bundle, nil
	}
	changes := []map[string]any{p.Settings}
	if p.Earned {
		var settings struct{ Agents map[string]any }
		text, err := load.Settings(bundle.Files())
		if err := errors.Join(err, yaml.Unmarshal(text, &settings)); err != nil {
			return nil, err
		}
		waived := map[string]any{"must_earn": false}
		for name := range settings.Agents {
			settings.Agents[name] = waived
		}
		changes = append(changes, map[string]any{"autonomy": waived, "agents": settings.Agents})
	}
	files, err := load.WithSettings(bundle.Files(), changes...)
	if err != nil {
		return nil, err
	}
	if bundle, err = policy.Load(ctx, load.FS(files)); err != nil { // its line is in a file that nobody has
		_, fault, _ := strings.Cut(err.Error(), ": ")
		return nil, errors.New(fault)
	}
	return bundle, nil
}

func (p *play) repeat(ctx context.Context, i int) error {
	for n := 1; ; n++ {
		st, err := p.step(i, n)
		if err != nil {
			return err
		}
		wait := time.Duration(st.Every)
		if n == 1 && !st.At.IsZero() {
			wait = st.At.Sub(p.now())
		} else if n == 1 {
			wait = time.Duration(st.After)
		}
		if wait < 0 {
			return fmt.Errorf("the clock is at %s already: give a later time, or an earlier start", p.now().Format(time.RFC3339))
		}
		p.clock.Add(int64(wait))
		if err := p.take(ctx, st); err != nil && st.Repeat > 1 {
			return fmt.Errorf("repeat %d of %d: %w", n, st.Repeat, err)
		} else if err != nil || n >= st.Repeat {
			return err
		}
	}
}

func (p *play) take(ctx context.Context, st step) error {
	for _, a := range st.given() { // there is at most one
		p.serial++
		d, err := a.act(p, ctx, st)
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return err
		}
		if err := p.compare(st, d); err != nil {
			return err
		}
		if d.Verdict == action.Hold {
			p.hold = d.ID
		}
	}
	switch by := (ledger.Act{By: "scenario"}); {
	case st.Review != "" && p.hold == "":
		return errors.New("nothing was held, so there is nothing to review")
	case st.Review == "approve" && st.By != "":
		roles, listed := p.bundle.Roles(st.By)
		if !listed || slices.Contains(roles, "viewer") {
			return fmt.Errorf("%q cannot approve: list that person under people, and not as a viewer", st.By)
		}
		return p.ledger.ApproveAs(ctx, p.hold, ledger.Act{By: st.By}, roles)
	case st.Review == "approve":
		return p.ledger.Approve(ctx, p.hold, by)
	case st.Review == "reject":
		return p.ledger.Reject(ctx, p.hold, by)
	}
	return nil
}

func (p *play) again(ctx context.Context, st step) (action.Decision, error) {
	if p.last.agent == "" {
		return action.Decision{}, errors.New("again needs an earlier step with an action")
	}
	p.last.tier = cmp.Or(st.Tier, p.last.tier)
	return p.submit(ctx, p.last, p.last.action), nil
}

func (p *play) propose(ctx context.Context, st step) (action.Decision, error) {
	as, err := p.as(cmp.Or(st.Agent, p.Agent, "default"), action.StandingRun, st)
	if err != nil {
		return action.Decision{}, err
	}
	var actions []action.Action
	if st.Kind == action.ModelGenerate || st.Kind == action.ModelJudge {
		actions = append(actions, action.New(action.ModelInspect, action.ModelInspectParams{}, ""))
	}
	return p.submit(ctx, as, append(actions, action.Action{Kind: st.Kind, Params: st.Params, Key: st.Key})...), nil
}

func (p *play) as(agent, run string, st step) (as proposal, err error) {
	as = proposal{agent: agent, run: run, tier: cmp.Or(st.Tier, p.Tier)}
	if as.tier == "" && len(p.project.AgentNames()) > 0 {
		as.tier, err = p.project.Tier(agent)
	}
	return as, err
}

// submit proposes the actions in turn, for as long as they are done.
func (p *play) submit(ctx context.Context, as proposal, actions ...action.Action) (d action.Decision) {
	for _, as.action = range actions {
		p.last = as
		d = p.engine.Agent(as.agent, as.tier).InRun(as.run).Submit(ctx, as.action)
		if d.Outcome != action.Done {
			break
		}
	}
	return d
}

// A surprise is a decision that a step did not expect.
type surprise string

func (s surprise) Error() string { return string(s) }

func (p *play) compare(st step, d action.Decision) error {
	var rules, lines []string
	for _, r := range d.Reasons {
		rules, lines = append(rules, r.Rule), append(lines, "  "+r.Rule+": "+r.Message)
		if r.Hint != "" {
			lines = append(lines, "    hint: "+r.Hint)
		}
	}
	for _, r := range d.Warnings {
		rules, lines = append(rules, r.Rule), append(lines, "  warning: "+r.Rule+": "+r.Message)
	}
	for _, r := range d.Redacted {
		rules, lines = append(rules, r.Rule), append(lines, fmt.Sprintf("  %s: replaced text at %q", r.Rule, r.Path))
	}
	if asked := cmp.Or(p.last.tier, engine.Approve); asked != engine.Approve && d.Tier != "" && d.Tier != string(asked) {
		lines = append(lines, fmt.Sprintf("it has not earned the tier %s: `earned: true` waives that", asked))
	}
	missing := slices.IndexFunc(st.Rules, func(rule string) bool { return !slices.Contains(rules, rule) })
	// A misspelt kind or a broken rule is denied too, and must not pass for the denial that was meant.
	accident := slices.IndexFunc(rules, func(rule string) bool {
		return strings.HasPrefix(rule, "engine.") && !slices.Contains(st.Rules, rule)
	})
	var problem string
	switch {
	case d.Error != "":
		return fmt.Errorf("%s %s: %s", d.Kind, d.Outcome, d.Error)
	case d.Verdict != st.Expect:
		problem = fmt.Sprintf("expected %s, got %s", st.Expect, d.Verdict)
	case accident >= 0:
		problem = fmt.Sprintf("no policy rule denied it; if %s is meant, name it under rules", rules[accident])
	case missing >= 0:
		problem = fmt.Sprintf("%s is not among the reasons%s", st.Rules[missing], spelling.Hint(st.Rules[missing], rules))
	case st.ActsAt != "" && d.Tier != st.ActsAt:
		problem = fmt.Sprintf("expected it to act at %s, got %s", st.ActsAt, d.Tier)
	default:
		return nil
	}
	if d.Because(action.RuleKind) {
		lines = append(lines, "describe a kind of your own under kinds in the scenario")
	}
	head := fmt.Sprintf("%s of %s at %s: %s", d.Kind, p.last.agent, p.now().Format(time.RFC3339), problem)
	return surprise(strings.Join(append([]string{head}, lines...), "\n"))
}
