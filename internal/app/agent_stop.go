package app

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/spelling"
)

// CheckAgent fails unless writ.yaml, the ledger or the settings name an agent, so that a misspelt name does not pass
// for an agent that is stopped or has done nothing. The bundle is asked last, since it may be slow or broken.
func (p *Project) CheckAgent(ctx context.Context, l *ledger.Ledger, name string) error {
	names, err := l.AgentNames(ctx)
	if names = slices.Concat(names, p.AgentNames(), []string{"default"}); err != nil || slices.Contains(names, name) {
		return err
	}
	p.ReadOnly = true
	bundle, err := p.LoadBundle(ctx, l)
	if err != nil {
		return fmt.Errorf("writ.yaml and the ledger name no agent %.80q, and the settings do not load: %w", name, err)
	}
	if names = append(names, bundle.Agents()...); slices.Contains(names, name) {
		return nil
	}
	if hint := spelling.Hint(name, names); hint != "" {
		return fmt.Errorf("no agent is named %.80q%s", name, hint)
	}
	slices.Sort(names)
	return fmt.Errorf("no agent is named %.80q: there are %.500s", name, strings.Join(slices.Compact(names), ", "))
}

// CheckAgent is [Project.CheckAgent] under writ.yaml as it is now.
func (v *Live) CheckAgent(ctx context.Context, name string) error {
	p, err := Load(Options{Config: v.File, Lenient: func(error) {}})
	if err != nil {
		return err
	}
	p.Log = v.Log
	return p.CheckAgent(ctx, v.Ledger, name)
}

// ResumeAgent lifts the stop of one agent, and fails if it has none.
func ResumeAgent(ctx context.Context, l *ledger.Ledger, name string, act ledger.Act) error {
	stops, err := l.AgentStops(ctx)
	if err != nil {
		return err
	}
	var names []string
	for _, s := range stops {
		if s.Agent == name {
			return l.ResumeAgent(ctx, name, s.ID, act)
		}
		names = append(names, s.Agent)
	}
	if names == nil {
		return fmt.Errorf("%.80q is not stopped by name, nor is any other agent: `writ resume` lifts a stop of all", name)
	}
	return fmt.Errorf("%.80q is not stopped by name: the stopped agents are %q", name, names)
}
