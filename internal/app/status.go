package app

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/ingress/hook"
)

// A hook's process lives for one call, so the hook counts as live for so long after its last.
const recent = 24 * time.Hour

// An AgentStatus is what an operator is shown of one agent. Its tier is the highest at which anything can act as it.
type AgentStatus struct {
	engine.Status
	ledger.Pulse
	AskedBy []string `json:"asked_by,omitempty"` // what asks for that tier, such as a token or a process

	Stop *ledger.Stop `json:"stop,omitempty"` // of this agent by name
}

// A tierRequest is something that proposes as an agent, and the tier that it asks for.
type tierRequest struct {
	tier engine.Tier
	by   string
}

// AgentStatuses returns one for the agent default, and for each that writ.yaml, a token, a process or the record names.
func (p *Project) AgentStatuses(
	ctx context.Context, e *engine.Engine, l *ledger.Ledger, s ledger.Summary,
) (all []AgentStatus, err error) {
	requests, err := tierRequests(ctx, l, s)
	if err != nil {
		return nil, err
	}
	// A fresh project names every host, and few people use them all.
	named := slices.DeleteFunc(p.AgentNames(), hook.IsHost)
	names := slices.Concat([]string{"default"}, named, s.Agents)
	for name := range requests {
		names = append(names, name)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == Operator || name == "" })
	for _, stop := range s.AgentStops {
		names = append(names, stop.Agent)
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		status, err := p.agentStatus(ctx, e, l, name, requests[name])
		if err != nil {
			return all, err
		}
		status.Pulse, status.Stop = s.Pulses[name], s.StopOf(name)
		all = append(all, status)
	}
	return all, nil
}

// AgentStatuses is [Project.AgentStatuses] under writ.yaml as it is now, which the next process to start will read.
// This process's own flags count only where it runs an agent. If the file is refused, the loaded one stands in.
func (v *Live) AgentStatuses(ctx context.Context, e *engine.Engine, s ledger.Summary) ([]AgentStatus, error) {
	p, err := Load(Options{Config: v.File})
	if err != nil {
		return v.Project.AgentStatuses(ctx, e, v.Ledger, s)
	}
	p.Now = v.Now
	return p.AgentStatuses(ctx, e, v.Ledger, s)
}

func (p *Project) agentStatus(
	ctx context.Context, e *engine.Engine, l *ledger.Ledger, name string, requests []tierRequest,
) (s AgentStatus, err error) {
	highest, tierErr := p.Tier(name)
	latest, err := p.latestCall(ctx, l, name)
	if err = cmp.Or(tierErr, err); err != nil {
		return s, err
	}
	if p.TierFlag != "" {
		s.AskedBy = []string{"this command's --" + string(p.TierFlag)}
	} else if slices.Contains(p.AgentNames(), name) {
		s.AskedBy = []string{"writ.yaml"}
	}
	var input struct{ Agent struct{ Tier engine.Tier } }
	if strings.HasPrefix(latest.Run, hook.RunPrefix) && json.Unmarshal(latest.Input, &input) == nil {
		requests = append(requests, tierRequest{input.Agent.Tier, "its hook's latest call"})
	}
	for _, r := range requests {
		if higher(r.tier, highest) {
			highest, s.AskedBy = r.tier, nil
		}
		if r.tier == highest && !slices.Contains(s.AskedBy, r.by) {
			s.AskedBy = append(s.AskedBy, r.by)
		}
	}
	s.Status, err = e.Agent(name, highest).Status(ctx)
	if higher(engine.Tier(latest.Tier), s.Tier) { // as by a script that runs `writ submit --auto`
		s.Notes = append(s.Notes, "its latest action was decided at the higher tier "+latest.Tier)
	}
	return s, err
}

func higher(a, b engine.Tier) bool {
	tiers := []engine.Tier{engine.Approve, engine.Guarded, engine.Auto}
	return slices.Index(tiers, a) > slices.Index(tiers, b)
}

// tierRequests finds, by agent, the processes and tokens. Each has a tier of its own, whatever writ.yaml says now.
func tierRequests(ctx context.Context, l *ledger.Ledger, s ledger.Summary) (map[string][]tierRequest, error) {
	requests := map[string][]tierRequest{}
	add := func(agent, tier, by string) {
		requests[agent] = append(requests[agent], tierRequest{engine.Tier(tier), by})
	}
	for _, r := range s.Runners {
		add(r.Agent, r.Tier, "a running `"+r.Command+"`")
	}
	tokens, err := l.Tokens(ctx)
	if err != nil {
		return nil, err
	}
	for _, t := range tokens {
		if t.Kind == ledger.TokenAgent {
			add(t.Name, t.Tier, "the token "+t.ID)
		}
	}
	return requests, nil
}

// latestCall returns an agent's newest decision that was no denial, if that is recent. A denial may have no tier.
func (p *Project) latestCall(ctx context.Context, l *ledger.Ledger, agent string) (latest ledger.Entry, err error) {
	for _, verdict := range []action.Verdict{action.Allow, action.Hold} {
		found, err := l.Find(ctx, ledger.Filter{Agent: agent, Verdict: verdict, After: latest.Place}, 1)
		if err != nil {
			return latest, err
		} else if len(found) > 0 && p.Now().Sub(found[0].At) < recent {
			latest = found[0]
		}
	}
	return latest, nil
}
