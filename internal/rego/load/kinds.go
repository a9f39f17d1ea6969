package load

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/writ-engine/writ/internal/kinds"
	"github.com/writ-engine/writ/internal/spelling"
)

// kindParams has the shape of the params of each kind that Writ defines, and kindNames their names in order.
var kindParams, kindNames = func() (map[string]*shape, []string) {
	shapes := map[string]*shape{}
	for _, kind := range kinds.All {
		s := closedObject()
		if kind.Params != nil {
			s = shapeOfType(reflect.TypeOf(kind.Params))
		}
		maps.DeleteFunc(s.Properties, func(name string, _ *shape) bool { return slices.Contains(kind.Omits, name) })
		shapes[kind.Name] = s
	}
	return shapes, slices.Sorted(maps.Keys(shapes))
}()

// runFacts returns the shape of each fact that a kind of Writ's leaves on its run.
func runFacts() map[string]*shape {
	shapes := map[string]*shape{}
	for _, kind := range kinds.All {
		for name, value := range kind.RunFacts {
			shapes[name] = shapeOfType(reflect.TypeOf(value))
		}
	}
	return shapes
}

// familyOf returns the kinds of Writ's whose names begin as this one's does.
func familyOf(kind string) []string {
	family, _, _ := strings.Cut(kind, ".")
	return builtIn(family + ".*")
}

// builtIn returns the kinds of Writ's that an entry, such as mail.*, stands for.
func builtIn(entry string) []string {
	return slices.DeleteFunc(slices.Clone(kindNames), func(k string) bool { return !includes(entry, k) })
}

// isOwn reports whether an entry may stand for a kind that Writ does not define.
func isOwn(entry string) bool { return entry == "*" || len(builtIn(entry)) == 0 }

// paramsOf returns the shapes that the params of these kinds can have.
func paramsOf(entries []string) (shapes []*shape) {
	for _, entry := range entries {
		if isOwn(entry) {
			return []*shape{nil}
		}
		for _, kind := range builtIn(entry) {
			shapes = append(shapes, kindParams[kind])
		}
	}
	return shapes
}

func kindHint(entry string, granted []string) string {
	known := slices.Clone(granted)
	for kind := range kindParams {
		family, _, _ := strings.Cut(kind, ".")
		known = append(known, kind, family+".*")
	}
	return spelling.Hint(entry, known)
}

// kindProblem says what is wrong with a kind or family that a rule or a limit names. A grant vouches for a kind of the
// user's own. Without a likely spelling the problem is only a doubt.
func kindProblem(entry string, granted []string) (problem string, doubt bool) {
	vouches := func(grant string) bool {
		return grant != "*" && isOwn(grant) && (includes(grant, entry) || includes(entry, grant))
	}
	if entry == "*" || !isOwn(entry) || slices.ContainsFunc(granted, vouches) {
		return "", false
	}
	if hint := kindHint(entry, granted); hint != "" {
		return fmt.Sprintf("there is no kind %q%s", entry, hint), false
	}
	if slices.Contains(granted, "*") {
		return "", false
	}
	return fmt.Sprintf("%q is not a kind of Writ's: if it is your own, grant it by name under agents", entry), true
}
