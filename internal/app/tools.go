package app

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/policy"
	"github.com/writ-engine/writ/internal/adapters/toolcall"
	"github.com/writ-engine/writ/internal/ingress/hook"
)

func (w *Wiring) tools() ([]engine.Kind, error) {
	return []engine.Kind{w.project.Servers(w.Ledger).Kind(w.Describer(), w.keyring)}, nil
}

// Describer returns the describer of tool calls, which knows the project's own files.
func (w *Wiring) Describer() toolcall.Describer {
	own := w.project.OwnFiles()
	// A host's settings may be links into a folder of dotfiles, where policy would not know them by their names.
	if home, err := os.UserHomeDir(); err == nil {
		for _, host := range hook.Hosts {
			for _, name := range host.Settings.Files(home, os.Getenv) {
				own[name] = "host"
			}
		}
	}
	return toolcall.Describer{Lookup: ToolLookup(w.Bundle), Own: own, AddressBookError: w.addressBookError()}
}

// ToolLookup asks a bundle for a tool's entry. A bundle that is too old to know of traits leaves the entry as it is.
func ToolLookup(bundle *policy.Bundle) toolcall.Lookup {
	return func(ctx context.Context, a action.Action, seen engine.Effect, entry *toolcall.Entry) error {
		eval := bundle.Begin()
		err := errors.Join(ctx.Err(), eval.Set("action", a), eval.Set("effect", seen))
		if err != nil || !bundle.Answers(policy.Tool) {
			return err
		}
		return eval.Ask(ctx, policy.Tool, entry)
	}
}

// MayCallTools reports whether the bundle in force grants an agent the kind tool.call at all.
func (v *Live) MayCallTools(ctx context.Context, agent string) (bool, error) {
	w, err := v.Wiring(ctx)
	if err != nil {
		return false, err
	}
	if granted, known := w.toolCallers.Load(agent); known {
		return granted.(bool), nil
	}
	var answer map[string]json.RawMessage // it has more than a decision
	var d action.Decision
	eval := w.Bundle.Begin()
	err = errors.Join(eval.Set("agent", map[string]string{"name": agent}), eval.Set("now", time.Now().UTC()),
		eval.Set("action", action.New(action.ToolCall, struct{}{}, "")))
	if err := cmp.Or(err, eval.Ask(ctx, policy.Decision, &answer)); err != nil {
		return false, err
	} else if err := json.Unmarshal(answer["reasons"], &d.Reasons); err != nil {
		return false, err
	}
	granted := !d.Because("grants.agent") && !d.Because("grants.kind")
	w.toolCallers.Store(agent, granted)
	return granted, nil
}

// AuthorizeCall decides a host's call as an agent, or notes its report, in a process that lives for that alone.
func (p *Project) AuthorizeCall(ctx context.Context, call hook.Call, agent string) (hook.Answer, error) {
	tier, err := p.Tier(agent)
	if err != nil {
		return hook.Answer{}, err
	}
	l, err := p.OpenLedger(ctx)
	if err != nil {
		return hook.Answer{}, err
	}
	defer l.Close() // all that was committed is durable already
	if call.Moment != hook.Before {
		return hook.Answer{Do: hook.Proceed}, call.Note(ctx, l, agent)
	}
	w, err := p.Wire(ctx, l)
	if err != nil {
		return hook.Answer{}, err
	}
	d, err := call.Authorize(ctx, w.Config, w.Describer(), agent, tier)
	return call.Host.AnswerTo(d), err
}
