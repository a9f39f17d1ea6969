package app

import (
	"context"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/engine/policy"
	"github.com/writ-engine/writ/internal/adapters/stub"
)

// BundleRefused says what follows when the bundle at the source does not load.
const BundleRefused = "Until it is fixed, `writ hook` blocks every call, and `writ submit` and agents do not start."

// A policy failure is reported for so long, unless the bundle changes first.
const failureLife = 2 * time.Hour

// A Fault is something in the project's own files that makes Writ refuse actions.
type Fault struct {
	Effect string `json:"effect"` // what is refused, in whole sentences
	Cause  string `json:"cause"`
}

// Faults returns all that makes this process, or the next to start, refuse actions.
func (v *Live) Faults(ctx context.Context) (faults []Fault) {
	w, err := v.Wiring(ctx)
	if refused := v.BundleFault(); refused != nil {
		const lastGood = " Only processes that are already running keep the last good one."
		faults = append(faults, Fault{"The bundle is refused. " + BundleRefused + lastGood, refused.Error()})
	}
	if err != nil {
		return append(faults, Fault{"Writ cannot decide anything, so every action is refused.", err.Error()})
	}
	if _, err := Load(Options{Config: v.File}); err != nil {
		faults = append(faults, Fault{"The configuration is refused. " + BundleRefused, err.Error()})
	}
	return append(faults, v.PolicyFailure(ctx, w.Bundle)...)
}

// PolicyFailure returns a fault if a bundle that loads fails when it is evaluated. A rule may fail only on some
// actions, so it looks in the record, and then tries an ordinary request.
func (v *Live) PolicyFailure(ctx context.Context, b *policy.Bundle) []Fault {
	const effect = "Policy fails when it is evaluated, and each action that it fails on is denied."
	// A ledger that cannot be read is reported by whoever reads its summary.
	denials, _ := v.Ledger.Find(ctx, ledger.Filter{Verdict: action.Deny, Rule: action.RulePolicy}, 1)
	for _, d := range denials {
		if d.Bundle == b.Digest() && v.Now().Sub(d.At) < failureLife {
			latest := " The latest was " + d.Kind + " by " + d.Agent + ": see `writ explain " + d.ID + "`."
			return []Fault{{effect + latest, d.Reasons[0].Message}}
		}
	}
	if stopped, _ := v.Ledger.Stopped(ctx); stopped || v.passed.Load() == b { // during a stop, policy is not asked
		return nil
	}
	d := tryBundle(ctx, b, v.Ledger)
	if d.Because(action.RulePolicy) {
		return []Fault{{effect + " It fails on an ordinary request.", d.Reasons[0].Message}}
	} else if d.Tier != "" { // policy answered
		v.passed.Store(b)
	}
	return nil
}

// tryBundle decides a request with no effect, charge or record. It does not wait long for the ledger's lock.
func tryBundle(ctx context.Context, b *policy.Bundle, l *ledger.Ledger) action.Decision {
	const origin = "https://example.invalid"
	describe := func(context.Context, action.Action) (engine.Effect, error) {
		return engine.Effect{Origins: []string{origin}, Texts: []engine.Text{{Path: "/url", Text: origin + "/"}}}, nil
	}
	kind := engine.Kind{Name: action.HTTPRequest, Schema: `{"type": "object"}`, Adapter: stub.Adapter(describe)}
	e, err := engine.New(engine.Config{Bundle: b, Ledger: l, Kinds: []engine.Kind{kind}})
	if err != nil {
		return action.Decision{}
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	request := action.HTTPRequestParams{Method: "GET", URL: origin + "/"}
	return e.Agent("default", engine.Approve).Decide(ctx, action.New(action.HTTPRequest, request, ""))
}
