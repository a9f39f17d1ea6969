package suggest

import (
	"cmp"
	"context"
	_ "embed" // for the query
	"encoding/json"
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/rego/inspect"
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
	query    inspect.Query
}

func newTrial(ctx context.Context, files map[string]string) (t *trial, err error) {
	t = &trial{files: files}
	if t.program, err = load.Compile(files); err != nil {
		return nil, err
	} else if t.query, err = inspect.Prepare(ctx, t.program, nil, observe); err != nil {
		return nil, fmt.Errorf("the rules in this bundle are too old, so run `writ policy upgrade`: %w", err)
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
	if settings := t.current.settings(more); settings != t.settings {
		query, err := inspect.Prepare(ctx, t.program, t.changes(more), observe)
		if err != nil {
			t.err = cmp.Or(t.err, err)
			return observation{}
		}
		t.settings, t.query = settings, query
	}
	if t.query.Ask(ctx, input, &seen) != nil {
		return observation{}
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
