// Package stub has the adapter for a kind that is decided and that this process never carries out.
package stub

import (
	"context"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
)

// An Adapter describes actions by calling itself, and refuses to carry any out.
type Adapter func(context.Context, action.Action) (engine.Effect, error)

// Describe implements [engine.Adapter].
func (f Adapter) Describe(ctx context.Context, a action.Action) (engine.Effect, error) {
	return f(ctx, a)
}

// Execute implements [engine.Adapter].
func (Adapter) Execute(context.Context, engine.Permit) (engine.Result, error) {
	return engine.Result{}, engine.ErrRefused
}
