package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/adapters/toolcall"
	"github.com/writ-engine/writ/internal/plainjson"
	"github.com/writ-engine/writ/internal/secret"
)

// A Result is the value of a tool.call: what the tool answered, with nothing decoded.
type Result struct {
	Content           []json.RawMessage `json:"content"`
	StructuredContent json.RawMessage   `json:"structuredContent,omitempty"`
	IsError           bool              `json:"isError,omitempty"`

	long plainjson.Long // if the fields are parts of an outline
}

// A Describer says what a call would do, by the traits in the settings.
type Describer interface {
	Describe(context.Context, action.Action, toolcall.Place) (engine.Effect, error)
	CheckRecipients(ctx context.Context, server, tool string, inputSchema any) error
}

// Kind returns tool.call for one engine, and puts the servers' secrets in that engine's keyring.
func (p *Pool) Kind(d Describer, keyring *egress.Keyring) engine.Kind {
	// A tool may read any secret from a file or a variable, and answer with JSON inside a text.
	for i, secret := range spellings(slices.Concat(keyring.Secrets(), p.secrets)) {
		keyring.Hold(fmt.Sprintf("mcp[%d]", i), secret)
	}
	a := adapter{pool: p, describer: d, keyring: keyring, checked: new(sync.Map)}
	a.secrets()
	return engine.Kind{Name: action.ToolCall, Schema: toolcall.Schema, Adapter: a}
}

type adapter struct {
	pool      *Pool
	describer Describer
	keyring   *egress.Keyring

	checked *sync.Map // what checkDefinition has found, by server and definition
}

// Describe starts no server, so it knows only what the ledger has of a tool.
func (a adapter) Describe(ctx context.Context, act action.Action) (engine.Effect, error) {
	var call action.ToolCallParams
	if err := json.Unmarshal(act.Params, &call); err != nil {
		return engine.Effect{}, err
	}
	s, err := a.pool.server(call.Server)
	if err != nil {
		return engine.Effect{}, err
	}
	place := toolcall.Place{Dir: s.Dir, Roots: s.folders()}
	if place.Definition, err = a.define(ctx, call); err != nil {
		return engine.Effect{}, err
	}
	effect, err := a.describer.Describe(ctx, act, place)
	if s.Origin != "" {
		effect.Origins = append(effect.Origins, s.Origin)
	}
	return effect, err
}

func (a adapter) define(ctx context.Context, call action.ToolCallParams) (toolcall.Definition, error) {
	if slices.Contains(Reads, call.Tool) {
		return a.defineRead(ctx, call)
	}
	pins, err := a.pool.ledger.Pins(ctx, call.Server, call.Tool)
	if err != nil || len(pins) == 0 {
		return toolcall.Definition{}, err
	} else if hasChanged(pins[0]) {
		return toolcall.Definition{}, withheld(call)
	}
	return a.checkDefinition(ctx, call, pins[0].Definition)
}

// secrets returns all that the engine masks, and first tells it of the tokens that have come since it was wired.
func (a adapter) secrets() secret.Set {
	for _, s := range a.pool.SignIns() {
		for i, token := range spellings(s.Secrets()) {
			a.keyring.Hold(fmt.Sprintf("mcp %s[%d]", s.Name(), i), token)
		}
	}
	return a.keyring.Secrets()
}

func (a adapter) Execute(ctx context.Context, permit engine.Permit) (engine.Result, error) {
	var call action.ToolCallParams
	if err := permit.Use(action.ToolCall, &call); err != nil {
		return engine.Result{}, err
	}
	s, err := a.pool.server(call.Server)
	if err != nil {
		return engine.Result{}, fmt.Errorf("%w: %w", engine.ErrRefused, err)
	}
	// A child need not announce a change, and over HTTP no stream is open on which a server could. Asking first also
	// finds a session that has lapsed while nothing is at stake.
	maxAge := time.Second
	if s.URL != "" {
		maxAge = 0
	}
	session, listing, err := s.ready(ctx, maxAge)
	if err != nil {
		return engine.Result{}, fmt.Errorf("%w: %w", engine.ErrNotSent, err)
	}
	a.secrets()       // for the server's reports of progress
	defer a.secrets() // and for its errors
	if slices.Contains(Reads, call.Tool) {
		value, err := a.read(ctx, session, permit, call)
		return engine.Result{Value: value}, err
	}
	if err := a.checkPin(ctx, permit, call, listing); err != nil {
		return engine.Result{}, err
	}
	result, err := session.call(ctx, permit, call)
	if err != nil {
		return engine.Result{}, err
	}
	value, err := plainjson.Marshal(withoutEncodedSecrets(result, a.secrets()))
	return engine.Result{Value: json.RawMessage(result.long.Fill(value))}, err
}

func (a adapter) checkPin(
	ctx context.Context, permit engine.Permit, call action.ToolCallParams, listing Listing,
) error {
	i := slices.IndexFunc(listing.Tools, func(t Tool) bool { return t.Name == call.Tool })
	if i < 0 {
		return fmt.Errorf("%w: the server %s offers no tool %.80q: `writ mcp tools %[2]s` lists them",
			engine.ErrRefused, call.Server, call.Tool)
	}
	pins, err := a.pool.ledger.Pins(ctx, call.Server, call.Tool)
	if err != nil {
		return fmt.Errorf("%w: reading the tool's pin: %w", engine.ErrNotSent, err)
	}
	if !slices.ContainsFunc(pins, listing.Tools[i].matches) {
		return fmt.Errorf("%w: %w", engine.ErrRefused, withheld(call))
	}
	// The tool may have been pinned only now, after the call was described.
	says, err := a.checkDefinition(ctx, call, listing.Tools[i].Definition)
	if err != nil {
		return fmt.Errorf("%w: %w", engine.ErrRefused, err)
	}
	if !toolcall.Knew(permit.Effect(), says) {
		return fmt.Errorf("%w: the server %s says that each call of %q needs care, which policy did not know yet: "+
			"propose the call again", engine.ErrNotSent, call.Server, call.Tool)
	}
	return nil
}

// Destructive reports whether a tool's definition says in so many words that a call may destroy something.
func Destructive(definition []byte) bool {
	d, _ := decodeDefinition(string(definition)) // one that cannot be read says nothing
	return d.Annotations != nil && d.Annotations.DestructiveHint != nil && *d.Annotations.DestructiveHint
}

// checkDefinition returns what a server says of a tool, and fails if its entry in the settings does not fit that.
func (a adapter) checkDefinition(
	ctx context.Context, call action.ToolCallParams, pinned string,
) (toolcall.Definition, error) {
	key := [2]string{call.Server, pinned}
	known, _ := a.checked.Load(key)
	if says, ok := known.(toolcall.Definition); ok {
		return says, nil
	}
	d, err := decodeDefinition(pinned)
	says := toolcall.Definition{RequiresUser: d.Meta.RequiresUser, Arguments: toolcall.Arguments(d.InputSchema)}
	says.Destructive = Destructive([]byte(pinned))
	if err == nil {
		err = a.describer.CheckRecipients(ctx, call.Server, call.Tool, d.InputSchema)
	}
	if err == nil {
		a.checked.Store(key, says)
	}
	return says, err
}

func withheld(call action.ToolCallParams) error {
	return fmt.Errorf("the tool %q is withheld, because its definition has changed: a person can review that with "+
		"`writ mcp tools %s`", call.Tool, call.Server)
}
