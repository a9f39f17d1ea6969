package schema

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/writ-engine/writ/internal/lazyregexp"
	"github.com/writ-engine/writ/internal/spelling"
)

// Faults is [Schema.Check] for the author of a file: it returns every fault, each with the likely spelling.
func (s Schema) Faults(value any) (faults []Fault) {
	err := s.compiled.Validate(value)
	invalid, ok := errors.AsType[*finding](err)
	if err == nil {
		return nil
	} else if !ok {
		return []Fault{{Message: err.Error()}}
	}
	all, meant := leaves(nil, invalid, value), map[string]bool{}
	for _, e := range all {
		if extra, ok := e.ErrorKind.(*kind.AdditionalProperties); ok {
			known := fieldsAt(s.compiled, e.InstanceLocation)
			for _, field := range extra.Properties {
				meant[fmt.Sprint(e.InstanceLocation, spelling.Nearest(field, known))] = true
				advice := spelling.Hint(field, known)
				if advice == "" {
					advice = ": here belong " + strings.Join(known, ", ")
				}
				place := append(slices.Clone(e.InstanceLocation), field)
				faults = append(faults, Fault{Place: place, Message: "unknown field" + advice})
			}
		}
	}
	for _, e := range all {
		advice := ""
		switch k := e.ErrorKind.(type) {
		case *kind.AdditionalProperties:
			continue
		case *kind.Required: // a misspelt field is not missing as well
			k.Missing = slices.DeleteFunc(k.Missing, func(f string) bool { return meant[fmt.Sprint(e.InstanceLocation, f)] })
			if len(k.Missing) == 0 {
				continue
			}
		case *kind.Enum:
			advice = spelling.Hint(fmt.Sprint(k.Got), strings.Fields(fmt.Sprintln(k.Want...)))
		}
		text := e.ErrorKind.LocalizedString(message.NewPrinter(language.English))
		faults = append(faults, Fault{Place: e.InstanceLocation, Message: text + advice})
	}
	slices.SortStableFunc(faults, func(a, b Fault) int { return slices.Compare(a.Place, b.Place) })
	return faults
}

func fieldsAt(s *jsonschema.Schema, place []string) []string {
	switch {
	case s == nil:
		return nil
	case s.Ref != nil:
		return fieldsAt(s.Ref, place)
	case len(place) == 0:
		return slices.Sorted(maps.Keys(s.Properties))
	}
	next := s.Properties[place[0]]
	for _, other := range []any{s.Items, s.AdditionalProperties} {
		if next == nil {
			next, _ = other.(*jsonschema.Schema)
		}
	}
	return fieldsAt(next, place[1:])
}

// Line returns the line of the deepest part of the place that a YAML document has.
func Line(doc *yaml.Node, place ...string) int {
	if len(doc.Content) == 0 {
		return 1
	}
	node := doc.Content[0]
	at := node.Line
	for _, step := range place {
		children := node.Content
		for i, child := range children {
			if node.Kind == yaml.SequenceNode && strconv.Itoa(i) == step {
				at, node = child.Line, child
				break
			}
			if node.Kind == yaml.MappingNode && i%2 == 0 && child.Value == step {
				at, node = child.Line, children[i+1]
				break
			}
		}
	}
	return at
}

var yamlPlace = lazyregexp.New(`^yaml: (?:unmarshal errors:\s+)?line (\d+): `)

// SplitLine takes the line out of the YAML reader's error. It is 0 if the error names none.
func SplitLine(err error) (line int, rest string) {
	match := yamlPlace.FindStringSubmatch(err.Error())
	if match == nil {
		return 0, err.Error()
	}
	line, _ = strconv.Atoi(match[1])
	return line, strings.TrimPrefix(err.Error(), match[0])
}
