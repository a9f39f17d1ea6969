package engine

import (
	"encoding/json"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/writ-engine/writ/engine/action"
)

// A Permit holds the exact action that was allowed and recorded. Only the engine makes one, it can be used once, and
// it ends when Execute returns. The zero Permit allows nothing.
type Permit struct{ permitState *permitState }

type permitState struct {
	action  action.Action
	effect  Effect
	private []string
	writes  bool
	state   atomic.Int32
}

const (
	permitFresh = iota
	permitInUse
	permitEnded
)

// Kind returns the kind of the permitted action, so that an adapter of several kinds can choose its params.
func (p Permit) Kind() string {
	if p.permitState == nil {
		return ""
	}
	return p.permitState.action.Kind
}

// Use spends the permit, which must be for the given kind, and decodes the action's params into params.
func (p Permit) Use(kind string, params any) error {
	if p.permitState == nil || p.Kind() != kind || !p.permitState.state.CompareAndSwap(permitFresh, permitInUse) {
		return fmt.Errorf("%w: there is no unused permit for %s", ErrRefused, kind)
	}
	if err := json.Unmarshal(p.permitState.action.Params, params); err != nil {
		return fmt.Errorf("%w: params of %s: %w", ErrRefused, kind, err)
	}
	return nil
}

// Effect returns the effect that policy saw, which the caller must not change.
func (p Permit) Effect() Effect {
	if p.permitState == nil {
		return Effect{}
	}
	return p.permitState.effect
}

// Writes reports whether the action changes something, as its effect says or as policy has found.
func (p Permit) Writes() bool { return p.permitState != nil && p.permitState.writes }

// Reaches reports whether the permit is in use and policy saw the origin.
func (p Permit) Reaches(origin string) bool {
	return p.inUse() && slices.Contains(p.permitState.effect.Origins, origin)
}

// ReachesPrivate reports whether the permit is in use and allows a loopback or private address. The origin
// must name that address itself, or localhost.
func (p Permit) ReachesPrivate(origin string) bool {
	return p.inUse() && slices.Contains(p.permitState.private, origin)
}

func (p Permit) inUse() bool {
	return p.permitState != nil && p.permitState.state.Load() == permitInUse
}
