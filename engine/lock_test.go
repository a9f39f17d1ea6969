package engine_test

import (
	"testing"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/internal/store"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

func TestDecideNeedsNoWriteLock(t *testing.T) {
	t.Parallel()
	r := newRig(t, enginetest.Options{})
	must(t, (*store.DB)(r.Ledger).Write(t.Context(), func(*store.Tx) error {
		r.want(r.Engine.Agent("bot", engine.Auto).Decide(t.Context(), post("a")), action.Allow)
		r.want(r.Engine.Agent("bot", engine.Approve).Decide(t.Context(), post("a")), action.Hold, "autonomy.approve")
		return nil
	}))
	r.wantEffects(0)
}
