package inspect

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/rego"
	"github.com/open-policy-agent/opa/v1/storage/inmem"

	"github.com/writ-engine/writ/internal/rego/load"
)

// A Query is Rego that reads a bundle's rules, and assigns the variable answer.
type Query struct{ prepared rego.PreparedEvalQuery }

// Prepare readies a query, under the program's settings with changes merged into them.
func Prepare(ctx context.Context, program load.Program, changes map[string]any, query string) (Query, error) {
	data := maps.Clone(program.Data)
	settings, _ := data["settings"].(map[string]any)
	data["settings"] = load.MergeDeep(settings, changes)
	prepared, err := rego.New(rego.Query(query), rego.Compiler(program.Compiler), rego.Store(inmem.NewFromObject(data)),
		rego.StrictBuiltinErrors(true)).PrepareForEval(ctx)
	return Query{prepared}, err
}

// Ask evaluates the query on a whole input.
func (q Query) Ask(ctx context.Context, input json.RawMessage, answer any) error {
	parsed, err := ast.ValueFromReader(bytes.NewReader(input))
	if err != nil {
		return err
	}
	results, err := q.prepared.Eval(ctx, rego.EvalParsedInput(parsed))
	if err != nil || len(results) != 1 {
		return errors.Join(err, errors.New("the query has no answer"))
	}
	data, _ := json.Marshal(results[0].Bindings["answer"]) // it came from JSON
	return json.Unmarshal(data, answer)
}
