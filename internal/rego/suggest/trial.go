package suggest

import (
	"bytes"
	"cmp"
	"context"
	_ "embed" // for the query
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/rego"
	"github.com/open-policy-agent/opa/v1/storage/inmem"
	"go.yaml.in/yaml/v3"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/rego/load"
)

//go:embed observe.txt
var observe string

// An observation is what policy makes of a recorded input.
type observation struct {
	Verdict       action.Verdict
	Agent, Method string
	Links         []struct{ Origin, Path string }
	Commands      [][]string // the words of each that the settings do not know
	Destinations  []string
}

// A trial decides recorded inputs under a bundle with more settings.
type trial struct {
	files   map[string]string
	program load.Program
	current lists
	err     error // the first

	settings string // of the query that was last prepared
	query    *rego.PreparedEvalQuery
}

func newTrial(files map[string]string) (t *trial, err error) {
	t = &trial{files: files}
	if t.program, err = load.Compile(files); err != nil {
		return nil, err
	} else if len(t.program.Compiler.GetRulesExact(ast.MustParseRef("data.writ.lib.destinations"))) == 0 {
		return nil, errors.New("the rules in this bundle know no routes or destinations: run `writ policy upgrade`")
	}
	settings, err := load.Settings(files)
	return t, cmp.Or(err, json.Unmarshal(settings, &t.current))
}

func (t *trial) changes(more []Suggestion) (changes map[string]any) {
	_ = yaml.Unmarshal([]byte(t.current.settings(more)), &changes) // if it is no YAML, it changes and spares nothing
	return changes
}

// look returns the zero observation if policy fails on the input.
func (t *trial) look(ctx context.Context, input json.RawMessage, more []Suggestion) (seen observation) {
	if settings := t.current.settings(more); t.query == nil || settings != t.settings {
		data := maps.Clone(t.program.Data)
		own, _ := data["settings"].(map[string]any)
		data["settings"] = load.MergeDeep(own, t.changes(more))
		query, err := rego.New(rego.Query(observe), rego.Compiler(t.program.Compiler),
			rego.Store(inmem.NewFromObject(data)), rego.StrictBuiltinErrors(true)).PrepareForEval(ctx)
		if err != nil {
			t.err = cmp.Or(t.err, err)
			return seen
		}
		t.settings, t.query = settings, &query
	}
	if parsed, err := ast.ValueFromReader(bytes.NewReader(input)); err == nil {
		if results, _ := t.query.Eval(ctx, rego.EvalParsedInput(parsed)); len(results) == 1 {
			data, _ := json.Marshal(results[0].Bindings["seen"]) // it came from JSON
			_ = json.Unmarshal(data, &seen)
		}
	}
	return seen
}

func (t *trial) allows(ctx context.Context, input json.RawMessage, more []Suggestion) bool {
	return t.look(ctx, input, more).Verdict == action.Allow
}

// fewest returns the candidates that are needed to allow an input, and does without the wider ones first. It returns
// none if they would not do.
func (t *trial) fewest(ctx context.Context, input json.RawMessage, all []Suggestion) []Suggestion {
	for _, s := range all {
		if t.allows(ctx, input, []Suggestion{s}) {
			return []Suggestion{s}
		}
	}
	if len(all) < 2 || !t.allows(ctx, input, all) {
		return nil
	}
	for i := range slices.Backward(all) {
		if rest := slices.Concat(all[:i], all[i+1:]); t.allows(ctx, input, rest) {
			all = rest
		}
	}
	return all
}

// loads reports whether Writ would accept the bundle with a suggestion.
func (t *trial) loads(s Suggestion) bool {
	files, err := load.WithSettings(t.files, t.changes([]Suggestion{s}))
	if err == nil {
		_, err = load.CompileChecked(files)
	}
	return err == nil
}
