package custom

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/agent"
	"github.com/writ-engine/writ/internal/lazyregexp"
)

const listingPrefix = "listing:"

// ForEach names a tool whose result lists items. Items and ID are paths with dots.
type ForEach struct {
	Tool, Items, ID string
	Arguments       json.RawMessage
}

// list calls the listing tool in a run of its own, and adds a task for each new item.
func (r *round) list(ctx context.Context, j *job) error {
	if r.ForEach == nil {
		return r.stop(ctx, j, Closed, "the agent has for_each no longer")
	}
	tools, err := r.Tools(ctx)
	if err != nil {
		return setupError{err}
	}
	a, err := proposal(j, tools, newCall(action.ModelCall{Name: r.ForEach.Tool, Arguments: r.ForEach.Arguments}))
	if err != nil {
		return setupError{fmt.Errorf("for_each: %w", err)}
	}
	d := agent.Try(ctx, r.in(j), a, j.Data.Waiting)
	switch {
	case d.Verdict == action.Hold:
		return r.wait(ctx, j, &j.Data.Waiting, d)
	case misconfigured(d):
		return setupError{errors.New(withHints(d))}
	case d.Outcome != action.Done:
		return r.setBack(ctx, j, d)
	}
	items, err := r.ForEach.items(readResult(d))
	if err != nil {
		return r.stop(ctx, j, Closed, fmt.Sprintf("%s: %v", r.ForEach.Tool, err))
	}
	if err := r.addItems(ctx, items, d.ID); err != nil {
		return err
	}
	_, err = j.Finish(ctx, d, fmt.Sprintf("listed %d items", len(items)))
	return err
}

func (r *round) addItems(ctx context.Context, items []json.RawMessage, listing string) error {
	var ids []string
	briefs, skipped := map[string]brief{}, 0
	for _, item := range items {
		id := r.ForEach.idOf(item)
		if id == "" {
			skipped++
		} else if _, twice := briefs[workID(id)]; !twice {
			ids = append(ids, workID(id))
			briefs[workID(id)] = brief{r.Task, cut(id, 200), cut(string(canonical(item)), r.Context), listing}
		}
	}
	if skipped > 0 {
		r.Report(Event{Status: Warning, Text: fmt.Sprintf("%d of %d items have no text or number at %q, and get no task: "+
			"see for_each.id", skipped, len(items), cmp.Or(r.ForEach.ID, "id"))})
	}
	ids, err := r.State.WithoutWork(ctx, ids)
	for i := 0; i < len(ids) && err == nil; i++ {
		_, err = r.State.StartWork(ctx, ids[i], progress{brief: briefs[ids[i]]})
	}
	return err
}

var plainID = lazyregexp.New(`^[\w.#-]{1,40}$`)

// workID keeps others' text out of the name of a run, which is neither masked nor bounded.
func workID(id string) string {
	if !plainID.MatchString(id) || len(id) > 19 && strings.Trim(id, "0123456789abcdef-") != "" {
		return fmt.Sprintf("%s=%.12x", ledger.ItemPrefix, sha256.Sum256([]byte(id)))
	}
	return ledger.ItemPrefix + id
}

// items finds the list in a result. Some servers give each item a block of text of its own, or a line.
func (f *ForEach) items(r result) (_ []json.RawMessage, fault error) {
	if r.isError {
		return nil, fmt.Errorf("it answered with an error: %.300q", strings.Join(r.texts, " "))
	}
	var blocks []json.RawMessage
	for _, text := range r.data {
		items, err := f.listIn(json.RawMessage(text))
		if err == nil {
			return items, nil
		}
		fault = cmp.Or(fault, err)
		for _, value := range jsonValues(text) {
			if f.Items == "" && value[0] == '{' && f.idOf(value) != "" {
				blocks = append(blocks, value)
			}
		}
	}
	if len(blocks) > 0 {
		return blocks, nil
	} else if len(r.data) == 0 && strings.Join(r.texts, "") != "" {
		return nil, errors.New("it gave no result; a dry run calls only a tool whose traits lack writes")
	}
	return nil, fault
}

func (f *ForEach) listIn(value json.RawMessage) (items []json.RawMessage, _ error) {
	list, err := valueAt(value, f.Items)
	if err != nil {
		return nil, err
	}
	var object map[string]json.RawMessage
	if json.Unmarshal(list, &object) == nil && len(object) == 1 && object["result"] != nil {
		list = object["result"] // Python's servers wrap a list so
	}
	if json.Unmarshal(list, &items) == nil {
		return items, nil
	} else if f.Items == "" {
		return nil, fmt.Errorf("its result is no list: set for_each.items to where that is (its keys are %.200q)",
			strings.Join(slices.Sorted(maps.Keys(object)), ", "))
	}
	return nil, fmt.Errorf("its result has no list at %q: see for_each.items", f.Items)
}

// jsonValues reads a text that is nothing but JSON. What is inside prose could be an item's own text.
func jsonValues(text string) (all []json.RawMessage) {
	text = strings.TrimSpace(text)
	for values := json.NewDecoder(strings.NewReader(text)); values.InputOffset() < int64(len(text)); {
		var value json.RawMessage
		if values.Decode(&value) != nil {
			return nil
		}
		all = append(all, value)
	}
	return all
}

// idOf returns an item's id, or "". An item that is a text or a number is its own id.
func (f *ForEach) idOf(item json.RawMessage) string {
	if id, err := valueAt(item, cmp.Or(f.ID, "id")); err == nil {
		item = id
	}
	var text string
	var number json.Number
	if json.Unmarshal(item, &text) != nil && json.Unmarshal(item, &number) == nil {
		return number.String()
	}
	return text
}

func valueAt(value json.RawMessage, path string) (json.RawMessage, error) {
	if !json.Valid(value) {
		return nil, fmt.Errorf("its result is not JSON: %.80q", string(value))
	}
	for key := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '.' }) {
		var object map[string]json.RawMessage
		_ = json.Unmarshal(value, &object) // what is no object has no keys
		if value = object[key]; value == nil {
			return nil, fmt.Errorf("its result has no %q, but %.200q: see for_each.items",
				key, strings.Join(slices.Sorted(maps.Keys(object)), ", "))
		}
	}
	return value, nil
}
