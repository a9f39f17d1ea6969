package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/personal"
)

// An Adapter describes and performs actions and never judges them. It must be safe for concurrent use.
type Adapter interface {
	// Describe says what the action would do, without doing it. The params already fit the kind's schema. It may
	// read local files, never the network. An error denies the action as invalid.
	Describe(context.Context, action.Action) (Effect, error)

	// Execute carries out the action in the permit, which it opens with [Permit.Use]. After an error a write may
	// have happened and is never tried again, unless the error wraps [ErrNotDone] or [ErrRefused].
	Execute(context.Context, Permit) (Result, error)
}

var (
	// ErrNotDone is wrapped by an error after which nothing has happened, and a later try may succeed. The try is
	// charged.
	ErrNotDone = errors.New("not done")
	// ErrNotSent is an [ErrNotDone] after which nothing has reached the other side, such as a failure to connect. Only
	// such a try is refunded when its key is tried again. It can be wrapped together with [ErrRefused].
	ErrNotSent = fmt.Errorf("%w", ErrNotDone)
	// ErrRefused is wrapped by an error after which nothing has happened, and a later try would end the same way.
	ErrRefused = errors.New("refused")
)

// A Kind is one sort of action that the engine knows.
type Kind struct {
	Name    string
	Schema  string // JSON Schema of its params; it should forbid unknown properties
	Adapter Adapter
}

// An Effect is what an action would do, in the terms that every policy family reads.
type Effect struct {
	Writes     bool     `json:"writes"`     // it changes the world or is seen by others
	Origins    []string `json:"origins"`    // each origin that it would connect to, from [Origin]
	Recipients []string `json:"recipients"` // each person or account that it would reach, normalised
	Texts      []Text   `json:"texts"`      // every string that would leave
	// Subjects names the subjects whose facts policy reads, by their role in this action, such as
	// {"thread": "thread:17"}. The names are private to the agent that owns the run, and one that begins with
	// "./" to the run itself.
	Subjects map[string]string `json:"subjects"`
	// URL is where a request goes, from [ParseURL].
	URL *URL `json:"url,omitempty"`
	// Local is what the adapter saw on this machine, in the shape that the input's schema gives it.
	Local any `json:"local,omitempty"`

	// Incidental has the path of each member of params that does not change what would happen, such as a description.
	// An approval or a rejection covers the action whatever those are.
	Incidental [][]string `json:"-"`
	// Verbatim says that all of the action stays on this machine. A credential that policy finds in it is then masked in
	// the record alone, and the action is carried out as it was proposed. Policy sees the field only if there is one.
	Verbatim bool `json:"verbatim,omitempty"`

	// The engine fills in the rest.
	Links       []Link   `json:"links"`       // the URLs inside prose and linked texts, after any that the adapter names
	Credentials []string `json:"credentials"` // where the action carried a credential that Writ holds
}

// A Text is one string that an action would send.
type Text struct {
	Path      string `json:"path"` // JSON pointer into params
	Text      string `json:"text"`
	Prose     bool   `json:"prose"`     // written for people to read, such as a reply or a post
	Untrusted bool   `json:"untrusted"` // others' text on its way to a model
	Linked    bool   `json:"-"`         // it is no prose, but a URL in it is one of the effect's links
	Folded    string `json:"folded"`    // filled in by the engine: lower case, with disguises undone

	Personal Personal `json:"personal,omitzero"` // the engine adds what it finds
}

// Personal says whether a text has a payment card number (Card), an IBAN or an e-mail address (Email).
type Personal = personal.Kinds

// A Link is a URL found in prose. Its origin is empty when it has none that can be trusted.
type Link struct {
	URL    string `json:"url"`
	Origin string `json:"origin"`
	Path   string `json:"path,omitempty"` // as in a [URL]; only of a link outside prose, and not if it is ambiguous
}

// A Result is what came of an action: a value for the proposer, and facts for policy.
type Result struct {
	Value any // written as JSON
	Facts []Fact
}

// The scopes of a [Fact], besides the roles in [Effect.Subjects].
const (
	ScopeRun   = "run"
	ScopeAgent = "agent"
)

// A Fact is something that an adapter observed. It replaces the fact of the same scope and name.
type Fact struct {
	Scope string // ScopeRun, ScopeAgent, or a role in the effect's Subjects
	Name  string
	Value any           // written as JSON; nil removes the fact
	TTL   time.Duration // zero keeps it
	Once  bool          // an earlier value stands
}
