package load

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/writ-engine/writ/internal/spelling"
)

// idleLimits finds misspelt agents and kinds in limits. In a grant that only denies; here it would lift the limit.
func (s *settings) idleLimits() (found []Finding) {
	granted, agents := s.granted(), slices.Collect(maps.Keys(s.Agents))
	for _, name := range slices.Sorted(maps.Keys(s.Limits)) {
		for i, agent := range s.Limits[name].Agents {
			if !slices.Contains(agents, agent) && !s.isDefault("limits", name) {
				message := fmt.Sprintf("%q is not listed under agents%s", agent, spelling.Hint(agent, agents))
				found = append(found, s.at(message, "limits", name, "agents", strconv.Itoa(i)))
			}
		}
		for i, kind := range s.Limits[name].Kinds {
			if !possible(kind, granted) {
				message := fmt.Sprintf("%q is neither a kind of Writ's nor granted to an agent%s", kind, kindHint(kind, granted))
				found = append(found, s.at(message, "limits", name, "kinds", strconv.Itoa(i)))
			}
		}
	}
	return found
}

func (s *settings) undefinedRoutes() (found []Finding) {
	defined := slices.Sorted(maps.Keys(s.Routes))
	for _, name := range slices.Sorted(maps.Keys(s.Agents)) {
		for i, route := range s.Agents[name].Routes {
			if !slices.Contains(defined, route) {
				message := fmt.Sprintf("%q is not defined under routes%s", route, spelling.Hint(route, defined))
				found = append(found, s.at(message, "agents", name, "routes", strconv.Itoa(i)))
			}
		}
	}
	return found
}

func (s *settings) granted() (kinds []string) {
	for _, agent := range s.Agents {
		kinds = append(kinds, agent.Kinds...)
	}
	return kinds
}

func possible(kind string, granted []string) bool {
	overlaps := func(other string) bool { return includes(kind, other) || includes(other, kind) }
	if family := familyOf(kind); len(family) > 0 {
		return slices.ContainsFunc(family, overlaps) || slices.Contains(granted, kind)
	}
	return kind == "*" || slices.ContainsFunc(granted, overlaps)
}

func includes(entry, kind string) bool {
	prefix, isFamily := strings.CutSuffix(entry, "*")
	return entry == kind || (isFamily && strings.HasPrefix(kind, prefix))
}
