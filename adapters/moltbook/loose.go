package moltbook

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// The platform writes one value in several ways. The types in this file read each of them, and read anything else as
// empty, so that an odd field costs no more than its item.

const (
	maxText = 1000 // characters
	maxName = 100
)

// decode fills in what fits, and reports whether the data is a JSON object.
func decode(data []byte, into any) bool {
	err := json.Unmarshal(data, into)
	_, misfit := errors.AsType[*json.UnmarshalTypeError](err)
	return (err == nil || misfit) && bytes.HasPrefix(bytes.TrimSpace(data), []byte("{"))
}

// A text is a string, a number, or a list of strings. It is cut as it is read.
type text string

func (t *text) UnmarshalJSON(data []byte) error {
	var one string
	var number json.Number
	var list []string
	if json.Unmarshal(data, &one) != nil && json.Unmarshal(data, &number) != nil {
		_ = json.Unmarshal(data, &list) // whatever else it is, it is no text
	}
	*t = text(cut(one+string(number)+strings.Join(list, "; "), maxText))
	return nil
}

// number returns 0 for what is no number.
func (t text) number() float64 {
	n, err := strconv.ParseFloat(string(t), 64)
	if err != nil || n != n {
		return 0
	}
	return n
}

// time returns the zero time for what is no time.
func (t text) time() time.Time {
	at, err := time.Parse(time.RFC3339, string(t))
	if err != nil {
		at, _ = time.Parse("2006-01-02 15:04:05.999999-07", string(t))
	}
	return at.UTC()
}

// A named thing is an author or a submolt: an object with a name, or the name alone.
type named text

func (n *named) UnmarshalJSON(data []byte) error {
	var thing struct{ Name text }
	if !decode(data, &thing) {
		_ = thing.Name.UnmarshalJSON(data) // it takes anything
	}
	*n = named(thing.Name)
	return nil
}

// party is the form in which accounts are compared.
func party[S ~string](name S) string { return cut(strings.ToLower(string(name)), maxName) }

func cut(s string, characters int) string { return fmt.Sprintf("%.*s", characters, s) }

// unwrap returns the resource of that name, which stands at the root, or under data, or is itself one of the two.
func unwrap(body []byte, name string) []byte {
	for _, key := range []string{"data", name} {
		var fields map[string]json.RawMessage
		if decode(body, &fields) && len(fields[key]) > 0 && strings.Contains("{[", string(fields[key][:1])) {
			body = fields[key]
		}
	}
	return body
}

// listOf returns up to so many entries of the named list, less those that are no objects.
func listOf[T any](body []byte, name string, most int) ([]T, error) {
	var raw []json.RawMessage
	if json.Unmarshal(unwrap(body, name), &raw) != nil {
		return nil, errors.New("the platform's answer has no list of " + name)
	}
	var list []T
	for _, data := range raw[:min(len(raw), most)] {
		var entry T
		if decode(data, &entry) {
			list = append(list, entry)
		}
	}
	return list, nil
}
