package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/plainjson"
)

// Instructions is the name under which a server's instructions are pinned. No tool can have it.
const Instructions = "@instructions"

// pinListing pins what is new in a listing, and notes what has changed. A definition that means the same as a stored
// one takes that one's text, so that equal definitions are equal strings everywhere else.
func (p *Pool) pinListing(ctx context.Context, server string, listing Listing) error {
	stored, err := p.ledger.Pins(ctx, server, "")
	if err != nil {
		return err
	}
	pins := map[string]ledger.Pin{}
	for _, pin := range stored {
		pins[pin.Tool] = pin
	}
	definitions := map[string]string{Instructions: listing.Instructions.Definition}
	for i := range listing.Tools {
		t := &listing.Tools[i]
		switch pin, known := pins[t.Name]; {
		case !known || pin.Definition == t.Definition:
		case canonical(pin.Definition) == t.Definition:
			t.Definition = pin.Definition
		case onlyAddsRequiresUser(pin.Definition, t.Definition): // more care needs nobody's review
			if err := p.ledger.ReplacePin(ctx, pin, t.Definition); err != nil {
				return err
			}
		case canonical(pin.Changed) == t.Definition:
			t.Definition = pin.Changed
		}
		definitions[t.Name] = t.Definition
	}
	return p.ledger.PinTools(ctx, server, definitions)
}

// hasChanged reports whether the server last listed something that differs from the pin in more than order.
func hasChanged(pin ledger.Pin) bool {
	return pin.Changed != "" && canonical(pin.Changed) != canonical(pin.Definition)
}

func onlyAddsRequiresUser(pinned, listed string) bool {
	d, err := decodeDefinition(pinned)
	d.Meta.RequiresUser = true
	return err == nil && d.canonical() == listed
}

// canonical returns a stored definition with its sets in order, or "" if there is none.
func canonical(stored string) string {
	d, err := decodeDefinition(stored)
	if err != nil {
		return ""
	}
	return d.canonical()
}

// canonical returns the definition as JSON with its keys and sets in order. The definition itself keeps its order.
func (d definition) canonical() string {
	sorted, _ := decodeDefinition(encode(d)) // a copy
	sortSets(sorted.InputSchema)
	sortSets(sorted.OutputSchema)
	return encode(sorted)
}

// encode takes values that were decoded from JSON.
func encode(value any) string {
	data, _ := plainjson.Marshal(value) // it was JSON a moment ago
	return string(data)
}

// sortSets sorts the lists whose order means nothing in a JSON Schema, or in a list of schemas. It goes by keyword, so
// it leaves alone a default value and a property that is named like a keyword.
func sortSets(value any) {
	if list, ok := value.([]any); ok {
		for _, schema := range list {
			sortSets(schema)
		}
	}
	schema, _ := value.(map[string]any)
	for keyword, value := range schema {
		switch keyword {
		case "required", "enum", "type", "examples":
			sortList(value)
		case "allOf", "anyOf", "oneOf":
			sortSets(value)
			sortList(value)
		case "items", "prefixItems", "additionalItems", "unevaluatedItems", "contains", "not", "if", "then", "else",
			"additionalProperties", "unevaluatedProperties", "propertyNames", "contentSchema":
			sortSets(value)
		case "properties", "patternProperties", "$defs", "definitions", "dependentSchemas", "dependentRequired",
			"dependencies":
			byName, _ := value.(map[string]any)
			for _, member := range byName { // a schema, or the names that a property requires
				sortSets(member)
				sortList(member)
			}
		}
	}
}

func sortList(value any) {
	list, _ := value.([]any)
	slices.SortFunc(list, func(a, b any) int { return strings.Compare(encode(a), encode(b)) })
}

// serverInstructions is the pinned form of a server's instructions. Having none is pinned too.
type serverInstructions struct {
	Text string `json:"instructions,omitempty"`
}

func instructionsOf(text string) Tool {
	return Tool{Name: Instructions, Definition: encode(serverInstructions{fmt.Sprintf("%.*s", maxInstructions, text)})}
}

// PinnedInstructions returns a server's instructions as they were first seen or last accepted, and reports whether the
// server has been seen. It starts no server.
func (p *Pool) PinnedInstructions(ctx context.Context, server string) (text string, seen bool, err error) {
	pins, err := p.ledger.Pins(ctx, server, Instructions)
	if err != nil || len(pins) == 0 {
		return "", false, err
	}
	var pinned serverInstructions
	err = json.Unmarshal([]byte(pins[0].Definition), &pinned)
	return pinned.Text, true, err
}
