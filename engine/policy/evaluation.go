package policy

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/metrics"
	"github.com/open-policy-agent/opa/v1/topdown"
	"github.com/open-policy-agent/opa/v1/util"

	"github.com/writ-engine/writ/internal/plainjson"
)

// A Query is a question that a bundle answers.
type Query string

// The queries. A bundle must define the first three.
const (
	Needs    Query = "data.writ.needs"    // which counters and parties to read
	Decision Query = "data.writ.decision" // the verdict
	Mask     Query = "data.writ.mask"     // which credentials to replace in text that is about to be stored
	Status   Query = "data.writ.status"   // an agent's tier and limits
	Tool     Query = "data.writ.tool"     // a tool's traits, asked as a call of it is described

	scan Query = "data.writ.scan"
)

func (q Query) ref() ast.Ref { return ast.MustParseRef(string(q)) }

// An Evaluation is a policy input that grows field by field, and is queried along the way. It is not safe for
// concurrent use.
type Evaluation struct {
	bundle *Bundle
	fields map[string]*field // each that it has ever had
	input  *ast.Term         // nil if a field has changed
	memo   memo
	last   struct { // answer
		term *ast.Term
		data []byte
	}
	pool  *sync.Pool // to which it returns at its end
	large bool       // it has had a field past maxReused
	busy  bool       // a query is under way, or has panicked
}

type field struct {
	data   json.RawMessage
	parsed *ast.Term
	set    bool
}

// An evaluation that has had a field of more bytes is not used again, since it may still hold them.
const maxReused = 64 << 10

// Begin starts an evaluation with an empty input.
func (b *Bundle) Begin() *Evaluation {
	return &Evaluation{bundle: b, fields: map[string]*field{}, memo: newMemo(b.footprints)}
}

// BeginLike is [Bundle.Begin] for an input that is likely to resemble those of earlier evaluations under that name. Its
// answers are the same, and come sooner, since it works out again only the rules that read what differs. The names
// must be few. Call [Evaluation.End] when it is no longer needed.
func (b *Bundle) BeginLike(name string) *Evaluation {
	pool, known := b.ended.Load(name)
	if !known {
		pool, _ = b.ended.LoadOrStore(name, new(sync.Pool))
	}
	e, _ := pool.(*sync.Pool).Get().(*Evaluation)
	if e == nil {
		e = b.Begin()
	}
	e.pool = pool.(*sync.Pool)
	return e
}

// End gives up an evaluation, which must not be used afterwards. It may be nil.
func (e *Evaluation) End() {
	if e == nil || e.pool == nil || e.large || e.busy {
		return
	}
	for _, f := range e.fields {
		f.set = false
	}
	pool := e.pool
	e.input, e.pool = nil, nil
	pool.Put(e)
}

// Set puts a value, written as JSON, in a field of the input.
func (e *Evaluation) Set(name string, value any) error {
	data, err := encode(value)
	if err != nil {
		return fmt.Errorf("input.%s: %w", name, err)
	}
	if f := e.fields[name]; f != nil && bytes.Equal(f.data, data) {
		e.mark(f, true)
		return nil
	}
	// Policy reads what the JSON says, not the Go value, so that the record holds exactly what was decided.
	var decoded any
	if err := util.UnmarshalJSON(data, &decoded); err != nil {
		return fmt.Errorf("input.%s: %w", name, err)
	}
	parsed, err := ast.InterfaceToValue(decoded)
	if err != nil {
		return fmt.Errorf("input.%s: %w", name, err)
	}
	e.fields[name], e.input = &field{data, ast.NewTerm(parsed), true}, nil
	e.memo.learn(name, e.fields[name].parsed)
	e.large = e.large || len(data) > maxReused
	return nil
}

// Guess sets a field to the last value that it had, in this evaluation or in one like it, or else to the given one.
func (e *Evaluation) Guess(name string, otherwise any) error {
	f := e.fields[name]
	if f == nil {
		return e.Set(name, otherwise)
	}
	e.mark(f, true)
	return nil
}

// Keep takes all other fields out of the input.
func (e *Evaluation) Keep(names ...string) {
	for name, f := range e.fields {
		e.mark(f, f.set && slices.Contains(names, name))
	}
}

func (e *Evaluation) mark(f *field, set bool) {
	if f.set != set {
		f.set, e.input = set, nil
	}
}

// encode leaves JSON as it is, since decoding checks it.
func encode(value any) ([]byte, error) {
	if raw, _ := value.(json.RawMessage); raw != nil {
		return bytes.Clone(raw), nil
	}
	return plainjson.Marshal(value)
}

// Input returns the fields that were set.
func (e *Evaluation) Input() map[string]json.RawMessage {
	input := make(map[string]json.RawMessage, len(e.fields))
	for name, f := range e.fields {
		if f.set {
			input[name] = f.data
		}
	}
	return input
}

// Scan evaluates data.writ.scan, if the bundle defines it, and keeps its value for the queries that follow. That lets
// the engine do the work on long texts before it takes the ledger's lock.
func (e *Evaluation) Scan(ctx context.Context) (err error) {
	if _, ok := e.bundle.queries[scan]; ok {
		_, err = e.evalCached(ctx, scan)
	}
	return err
}

// Ask evaluates a query and decodes its value into answer, which must have every field that the value has. If answer is
// nil, it only does the work ahead of a later query.
func (e *Evaluation) Ask(ctx context.Context, q Query, answer any) error {
	term, err := e.evalCached(ctx, q)
	if err != nil || answer == nil {
		return err
	}
	if term != e.last.term {
		value, err := ast.JSONWithOpt(term.Value, ast.JSONOpt{SortSets: true})
		if err != nil {
			return fmt.Errorf("%s: %w", q, err)
		} else if _, ok := value.(map[string]any); !ok {
			return fmt.Errorf("%s is not an object", q)
		}
		data, err := json.Marshal(value)
		if err != nil {
			return fmt.Errorf("%s: %w", q, err)
		}
		e.last.term, e.last.data = term, data
	}
	dec := json.NewDecoder(bytes.NewReader(e.last.data))
	dec.DisallowUnknownFields()
	if err := dec.Decode(answer); err != nil {
		return fmt.Errorf("%s has an odd shape: %w", q, err)
	}
	return nil
}

// evalCached evaluates no rule whose value is known already.
func (e *Evaluation) evalCached(ctx context.Context, q Query) (*ast.Term, error) {
	query, ok := e.bundle.queries[q]
	if !ok {
		return nil, fmt.Errorf("the bundle does not define %s", q)
	}
	if e.input == nil {
		input := ast.NewObjectWithCapacity(len(e.fields))
		for name, f := range e.fields {
			if f.set {
				input.Insert(ast.InternedTerm(name), f.parsed)
			}
		}
		e.input = ast.NewTerm(input)
		e.memo.see(input)
	}
	cancel := topdown.NewCancel()
	defer context.AfterFunc(ctx, cancel.Cancel)()
	e.busy = true
	term, err := e.memo.answer(query, func(query ast.Body) (*ast.Term, error) {
		return e.eval(ctx, query, &e.memo, cancel)
	})
	e.busy = false
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return nil, fmt.Errorf("%s ran past its deadline", q)
	case err == nil && term == nil:
		return nil, fmt.Errorf("%s is undefined", q)
	}
	return term, err
}

// eval returns nil if the query is undefined.
func (e *Evaluation) eval(
	ctx context.Context, query ast.Body, cache topdown.VirtualCache, cancel topdown.Cancel,
) (value *ast.Term, err error) {
	b := e.bundle
	err = topdown.NewQuery(query).WithCompiler(b.compiler).WithStore(b.store).WithTransaction(b.snapshot).
		WithInput(e.input).WithVirtualCache(cache).WithCancel(cancel).WithMetrics(metrics.NoOp()).
		WithStrictBuiltinErrors(true).Iter(ctx, func(bound topdown.QueryResult) error {
		value = bound[result.Value.(ast.Var)]
		return nil
	})
	return value, err
}
