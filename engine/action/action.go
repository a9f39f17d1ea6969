// Package action holds what crosses the line between an agent and the engine: the [Action] that an agent proposes,
// the [Decision] that it gets back, and the params and result of each built-in kind.
//
// Nothing here can cause an effect, so agents may import it. Start with [New] or [Parse].
package action

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"
)

// The limits on one action.
const (
	MaxSize   = 1 << 20 // bytes of JSON
	maxDepth  = 64
	maxKey    = 256
	maxNumber = 100 // characters; exact arithmetic on longer numbers is slow
)

// An Action is a proposal. It says what the agent wants and asserts no facts.
type Action struct {
	Kind   string          `json:"kind"`
	Params json.RawMessage `json:"params"`
	// Key is optional and belongs to the agent. Once an action is allowed under a key, a repeat returns that
	// decision and does nothing, and other bytes under the key are denied.
	Key string `json:"key,omitempty"`
}

// New makes an action of the given kind. Params that cannot be written as JSON give an action that is denied.
func New(kind string, params any, key string) Action {
	data, err := json.Marshal(params)
	if err != nil {
		data = []byte("null")
	}
	return Action{Kind: kind, Params: data, Key: key}
}

// Parse reads one action. It refuses whatever two JSON readers could take differently: duplicate keys, invalid
// UTF-8, trailing data, and field names in another letter case.
func Parse(data []byte) (Action, error) {
	if len(data) > MaxSize {
		return Action{}, errors.New("the action is larger than 1 MiB")
	}
	if !utf8.Valid(data) {
		return Action{}, errors.New("the action is not UTF-8 text")
	}
	if err := checkShape(data); err != nil {
		return Action{}, err
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(data, &fields); err != nil {
		return Action{}, errors.New("the action is not a JSON object")
	}
	a := Action{Params: json.RawMessage("{}")}
	for name, value := range fields {
		var err error
		switch name {
		case "kind":
			err = json.Unmarshal(value, &a.Kind)
		case "key":
			err = json.Unmarshal(value, &a.Key)
		case "params":
			a.Params = value
		default:
			return Action{}, fmt.Errorf("unknown field %q: an action has only kind, params and key", name)
		}
		if err != nil {
			return Action{}, fmt.Errorf("%s must be a string", name)
		}
	}
	switch {
	case a.Kind == "":
		return Action{}, errors.New("the action has no kind")
	case a.Params[0] != '{':
		return Action{}, errors.New("params must be a JSON object")
	case len(a.Key) > maxKey:
		return Action{}, fmt.Errorf("the key is longer than %d bytes", maxKey)
	}
	return a, nil
}

func checkShape(data []byte) error {
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.UseNumber()
	if err := checkValue(dec, 1); err != nil {
		return err
	}
	if _, err := dec.Token(); !errors.Is(err, io.EOF) {
		return errors.New("more follows the action on its line")
	}
	return nil
}

func checkValue(dec *json.Decoder, depth int) error {
	token, err := next(dec)
	if err != nil {
		return err
	}
	if n, ok := token.(json.Number); ok && !numberFits(n) {
		return fmt.Errorf("a number has more than %d characters or an exponent of more than three digits", maxNumber)
	}
	open, ok := token.(json.Delim)
	if !ok {
		return nil
	}
	if depth > maxDepth {
		return fmt.Errorf("the action is nested deeper than %d", maxDepth)
	}
	seen := map[json.Token]bool{}
	for dec.More() {
		if open == '{' {
			key, err := next(dec)
			if err != nil {
				return err
			}
			if seen[key] {
				return fmt.Errorf("duplicate key %q", key)
			}
			seen[key] = true
		}
		if err := checkValue(dec, depth+1); err != nil {
			return err
		}
	}
	_, err = next(dec)
	return err
}

func next(dec *json.Decoder) (json.Token, error) {
	token, err := dec.Token()
	if err != nil {
		return nil, fmt.Errorf("the action is not valid JSON at byte %d: %w", dec.InputOffset(), err)
	}
	return token, nil
}

func numberFits(n json.Number) bool {
	e := bytes.IndexAny([]byte(n), "eE")
	return len(n) <= maxNumber && (e < 0 || len(bytes.TrimLeft([]byte(n[e+1:]), "+-")) <= 3)
}
