package load

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/writ-engine/writ/internal/spelling"
)

// A shape is the part of a JSON Schema that says which fields exist.
type shape struct {
	Type       any               `json:"type"`
	Properties map[string]*shape `json:"properties"`
	Items      *shape            `json:"items"`
	Additional *shape            `json:"additionalProperties"`
	Enum       []string          `json:"enum"`
	Required   []string          `json:"required"`
	forbidden  bool
}

func (s *shape) UnmarshalJSON(data []byte) error {
	type plain shape
	if data[0] != '{' {
		s.forbidden = string(data) == "false"
		return nil
	}
	return json.Unmarshal(data, (*plain)(s))
}

// step returns the shapes that a key can lead to, and none if it leads nowhere. A nil shape stands for any value.
func (s *shape) step(key *ast.Term) []*shape {
	field, named := key.Value.(ast.String)
	switch {
	case s == nil:
		return []*shape{nil}
	case s.Type == "array" && !named:
		return []*shape{s.Items}
	case s.Type != "object" && s.Type != nil && s.Properties == nil: // with those, it is one of several types
		return nil
	case named && s.Properties[string(field)] != nil:
		return []*shape{s.Properties[string(field)]}
	}
	var next []*shape
	if !named {
		next = slices.Collect(maps.Values(s.Properties))
	}
	if s.Additional == nil || !s.Additional.forbidden {
		next = append(next, s.Additional)
	}
	return next
}

func (s *shape) fields() []string { return slices.Sorted(maps.Keys(s.Properties)) }

// lacks reports whether a path leads nowhere, and suggests a spelling for its first field that does.
func (s *shape) lacks(path []string) (hint string, lacks bool) {
	for _, key := range path {
		next := s.step(ast.StringTerm(key))
		if len(next) == 0 {
			return spelling.Hint(key, s.fields()), true
		}
		s = next[0]
	}
	return "", false
}

// closedObject returns the shape of an object that has only the fields that the caller adds.
func closedObject() *shape {
	return &shape{Type: "object", Properties: map[string]*shape{}, Additional: &shape{forbidden: true}}
}

// shapeOfType returns the shape of a Go type's JSON.
func shapeOfType(t reflect.Type) *shape {
	switch {
	case t == reflect.TypeFor[json.RawMessage]() || t.Kind() == reflect.Map:
		return nil
	case t.Kind() == reflect.Slice:
		return &shape{Type: "array", Items: shapeOfType(t.Elem())}
	case t.Kind() != reflect.Struct || t == reflect.TypeFor[time.Time]():
		return &shape{Type: "scalar"}
	}
	s := closedObject()
	for field := range t.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if options == "" {
			s.Required = append(s.Required, name)
		}
		s.Properties[name] = cmp.Or(shapeOfType(field.Type), &shape{})
	}
	return s
}

// shapeOfValue returns the shape of the objects in a value.
func shapeOfValue(value any) *shape {
	object, ok := value.(map[string]any)
	if !ok {
		return &shape{}
	}
	s := closedObject()
	for name, field := range object {
		s.Properties[name] = shapeOfValue(field)
	}
	return s
}
