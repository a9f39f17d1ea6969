package policy

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/metrics"
	"github.com/open-policy-agent/opa/v1/rego"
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
	fields map[string]json.RawMessage
	parsed ast.Object
	cache  evalCache
}

// Begin starts an evaluation with an empty input.
func (b *Bundle) Begin() *Evaluation {
	return &Evaluation{
		bundle: b, fields: map[string]json.RawMessage{}, parsed: ast.NewObject(),
		cache: evalCache{memo: b.memo, own: make([]*ast.Term, len(b.memo.footprints))},
	}
}

// Set puts a value, written as JSON, in a field of the input.
func (e *Evaluation) Set(field string, value any) error {
	data, err := encode(value)
	if err != nil {
		return fmt.Errorf("input.%s: %w", field, err)
	}
	// Policy reads what the JSON says, not the Go value, so that the record holds exactly what was decided.
	var decoded any
	if err := util.UnmarshalJSON(data, &decoded); err != nil {
		return fmt.Errorf("input.%s: %w", field, err)
	}
	parsed, err := ast.InterfaceToValue(decoded)
	if err != nil {
		return fmt.Errorf("input.%s: %w", field, err)
	}
	e.fields[field] = data
	e.parsed.Insert(ast.StringTerm(field), ast.NewTerm(parsed))
	e.cache.forget(field)
	return nil
}

// encode leaves JSON as it is, since decoding checks it.
func encode(value any) ([]byte, error) {
	if raw, _ := value.(json.RawMessage); raw != nil {
		return bytes.Clone(raw), nil
	}
	return plainjson.Marshal(value)
}

// Input returns the fields that were set.
func (e *Evaluation) Input() map[string]json.RawMessage { return maps.Clone(e.fields) }

// Scan evaluates data.writ.scan, if the bundle defines it, and keeps its value for the queries that follow. That lets
// the engine do the work on long texts before it takes the ledger's lock.
func (e *Evaluation) Scan(ctx context.Context) (err error) {
	if _, ok := e.bundle.queries[scan]; ok {
		_, err = e.evalCached(ctx, scan)
	}
	return err
}

// Ask evaluates a query and decodes its value into answer, which must have every field that the value has.
func (e *Evaluation) Ask(ctx context.Context, q Query, answer any) error {
	term, err := e.evalCached(ctx, q)
	if err != nil {
		return err
	}
	value, err := ast.JSONWithOpt(term.Value, ast.JSONOpt{SortSets: true})
	if err != nil {
		return fmt.Errorf("%s: %w", q, err)
	}
	if _, ok := value.(map[string]any); !ok {
		return fmt.Errorf("%s is not an object", q)
	}
	data, err := json.Marshal(value)
	if err != nil {
		return fmt.Errorf("%s: %w", q, err)
	}
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.DisallowUnknownFields()
	if err := dec.Decode(answer); err != nil {
		return fmt.Errorf("%s has an odd shape: %w", q, err)
	}
	return nil
}

// evalCached evaluates no rule whose value is known already.
func (e *Evaluation) evalCached(ctx context.Context, q Query) (*ast.Term, error) {
	e.cache.begin()
	term, err := e.eval(ctx, q, rego.EvalVirtualCache(&e.cache))
	e.cache.end(err != nil)
	return term, err
}

func (e *Evaluation) eval(ctx context.Context, q Query, options ...rego.EvalOption) (term *ast.Term, err error) {
	prepared, ok := e.bundle.queries[q]
	if !ok {
		return nil, fmt.Errorf("the bundle does not define %s", q)
	}
	cancel := topdown.NewCancel()
	defer context.AfterFunc(ctx, cancel.Cancel)()
	results, err := prepared.Eval(ctx, append(options, rego.EvalParsedInput(e.parsed),
		rego.EvalMetrics(metrics.NoOp()), rego.EvalExternalCancel(cancel),
		rego.EvalGenerateJSON(func(t *ast.Term, _ *rego.EvalContext) (any, error) { return t, nil }))...)
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return nil, fmt.Errorf("%s ran past its deadline", q)
	case err != nil:
		return nil, err
	case len(results) == 1 && len(results[0].Expressions) == 1:
		if term, ok := results[0].Expressions[0].Value.(*ast.Term); ok {
			return term, nil
		}
	}
	return nil, fmt.Errorf("%s is undefined", q)
}
