// Package engine is the governed path: an agent proposes an action, Rego decides, and an adapter carries out only
// what was allowed.
//
// The engine guarantees that no adapter acts without a recorded allow for those exact bytes; that usage, approvals,
// keys and the record change in one durable transaction before the effect; that a write is never tried twice unless
// its adapter showed that it did not happen; and that any doubt is a denial. It trusts its adapters to describe
// their effects truly, and the bundle to decide. It does not trust the proposer at all.
//
// Call [New], then [Engine.Agent], then [Agent.Submit]. The path reads from top to bottom in agent.go, proposal.go,
// decide.go and execute.go.
package engine

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/writ-engine/writ/engine/internal/store"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/engine/policy"
	"github.com/writ-engine/writ/internal/schema"
)

// Config is all that an engine is made of.
type Config struct {
	Bundle      *policy.Bundle
	Ledger      *ledger.Ledger
	Kinds       []Kind
	Keyring     Keyring     // optional
	AddressBook AddressBook // optional
}

// A Keyring names the credentials that the adapters hold, so that the engine can keep them out of everything else.
type Keyring interface {
	Secrets() []string
}

// An AddressBook says whether a normalised party is the owner, and whether it is in the book.
type AddressBook interface {
	Lookup(party string) (owner, known bool)
}

// An Engine is safe for concurrent use. Any number of engines, in any processes, may share a ledger.
type Engine struct {
	bundle   *policy.Bundle
	files    map[string]string
	ledger   *ledger.Ledger
	db       *store.DB
	kinds    map[string]kind
	keyring  Keyring
	book     AddressBook
	patterns sync.Map // of the regexes that policy named
	sifted   siftedParts
	lease    lease
}

type kind struct {
	params  schema.Schema
	adapter Adapter
}

// Policy gets more time before the engine takes the ledger's lock than while it holds it.
const (
	scanDeadline   = 10 * time.Second
	lockedDeadline = 2 * time.Second
)

// New makes an engine.
func New(c Config) (*Engine, error) {
	if c.Bundle == nil || c.Ledger == nil {
		return nil, errors.New("an engine needs a bundle and a ledger")
	}
	e := &Engine{
		bundle: c.Bundle, files: c.Bundle.Files(), ledger: c.Ledger, db: (*store.DB)(c.Ledger),
		kinds: map[string]kind{}, keyring: c.Keyring, book: c.AddressBook,
	}
	e.lease.db, e.lease.actions = e.db, map[string]leased{}
	for _, k := range c.Kinds {
		if _, taken := e.kinds[k.Name]; taken || k.Name == "" || k.Adapter == nil {
			return nil, fmt.Errorf("kind %q needs a name of its own and an adapter", k.Name)
		}
		params, err := schema.Compile(k.Schema, nil)
		if err != nil {
			return nil, fmt.Errorf("schema of kind %q: %w", k.Name, err)
		}
		e.kinds[k.Name] = kind{params, k.Adapter}
	}
	return e, nil
}

// State returns an agent's own state, masked by this engine's keyring and bundle.
func (e *Engine) State(agent string) *ledger.State { return e.ledger.State(agent, e.maskJSON) }

// recovering turns a panic in an adapter into an error, so that it is a denial or an unknown outcome like any other.
func recovering[In, Out any](
	ctx context.Context, call func(context.Context, In) (Out, error), in In,
) (out Out, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("the adapter panicked: %v", p)
		}
	}()
	return call(ctx, in)
}
