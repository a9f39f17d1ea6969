package engine

import (
	"encoding/json"
	"reflect"
	"strings"

	"github.com/writ-engine/writ/engine/internal/store"
)

// rebind lets a hold that an earlier release made stand for this proposal, if it has these bytes and all that the
// person was shown of their effect is still so. It does the same for an edit of such a hold.
func (p *proposal) rebind(t *store.Tx, h store.Hold) store.Hold {
	effect, earlier := strings.CutPrefix(h.Effect, store.EarlierEffect)
	if !earlier {
		return h
	}
	h.Effect = effect
	var edit store.EditRecord
	if t.Payload(store.TypeEdit, h.ID, &edit) && store.ActionDigest(edit.Action) == p.binding.Digest &&
		p.stillShows(edit.Effect) {
		h.Edit = p.binding.Sum()
	}
	var held struct {
		Input struct{ Effect json.RawMessage }
	}
	if h.Digest == p.binding.Digest && t.Payload(store.TypeDecision, h.ID, &held) && p.stillShows(held.Input.Effect) {
		if h.Edit == h.Sum() {
			h.Edit = p.binding.Sum()
		}
		h.Effect = p.binding.Effect
	}
	return h
}

func (p *proposal) stillShows(effect json.RawMessage) bool {
	shown, shownErr := decode(effect)
	now, nowErr := decode(p.eval.Input()["effect"])
	return shownErr == nil && nowErr == nil && partOf(shown, now)
}

// partOf reports whether a JSON value has each field of another, and each element of its lists in their order.
func partOf(part, whole any) bool {
	switch part := part.(type) {
	case map[string]any:
		fields, ok := whole.(map[string]any)
		for name, value := range part {
			ok = ok && partOf(value, fields[name])
		}
		return ok
	case []any:
		elements, _ := whole.([]any)
		for _, element := range elements {
			if len(part) > 0 && partOf(part[0], element) {
				part = part[1:]
			}
		}
		return len(part) == 0
	}
	return reflect.DeepEqual(part, whole)
}
