// Package typed makes a kind from two functions of its params, and does what every adapter must do first: it decodes
// the params, and spends the permit before anything is carried out.
package typed

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
)

// Kind returns a kind whose params are P. The two functions keep the contract of [engine.Adapter].
func Kind[P any](
	name, schema string,
	describe func(P) (engine.Effect, error),
	execute func(context.Context, engine.Permit, P) (engine.Result, error),
) engine.Kind {
	return engine.Kind{Name: name, Schema: schema, Adapter: adapter[P]{name, describe, execute}}
}

type adapter[P any] struct {
	kind     string
	describe func(P) (engine.Effect, error)
	execute  func(context.Context, engine.Permit, P) (engine.Result, error)
}

func (a adapter[P]) Describe(_ context.Context, proposal action.Action) (engine.Effect, error) {
	var params P
	if err := json.Unmarshal(proposal.Params, &params); err != nil {
		return engine.Effect{}, fmt.Errorf("params of %s: %w", a.kind, err)
	}
	return a.describe(params)
}

func (a adapter[P]) Execute(ctx context.Context, permit engine.Permit) (engine.Result, error) {
	var params P
	if err := permit.Use(a.kind, &params); err != nil {
		return engine.Result{}, err
	}
	return a.execute(ctx, permit, params)
}
