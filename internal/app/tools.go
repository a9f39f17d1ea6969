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
	own := w.project.guardedFiles()
	return toolcall.Describer{Lookup: ToolLookup(w.Bundle), Own: own, AddressBookError: w.addressBookError()}
}

// guardedFiles adds the hosts' settings to Writ's own files. They may be links into a folder of dotfiles, where policy
// would not know them by their names.
func (p *Project) guardedFiles() map[string]string {
	own := p.OwnFiles()
	if home, err := os.UserHomeDir(); err == nil {
		for _, host := range hook.Hosts {
			for _, name := range host.Settings.Files(home, os.Getenv) {
				own[name] = "host"
			}
		}
	}
	return own
}

// ToolLookup asks a bundle for a tool's entry. A bundle that is too old to know of traits leaves the entry as it is.
func ToolLookup(bundle *policy.Bundle) toolcall.Lookup {
	return func(ctx context.Context, a action.Action, seen engine.Effect, entry *toolcall.Entry) error {
		eval := bundle.BeginLike("tool")
		defer eval.End()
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
