package load

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/spelling"
)

const needsUpgrade = "the rules in this bundle are too old to read it: run `writ policy upgrade`"

var floorsRef = ast.MustParseRef("data.writ.lib.floors")

// enforcementFaults finds the entries of `enforcement` that name no rule, or that relax one too far. It also finds the
// settings that an earlier release's entry point would pass over.
func (l *linter) enforcementFaults() (found []Finding) {
	s, floors := l.set, l.floors()
	names := sync.OnceValue(l.ruleNames)
	check := func(modes map[string]string, place ...string) {
		for name, mode := range modes {
			problem := needsUpgrade
			if floors != nil {
				problem = cmp.Or(tooRelaxed(name, mode, floors), names().problem(name))
			}
			if problem != "" {
				found = append(found, s.at(problem, append(place, name)...))
			}
		}
	}
	check(s.Enforcement, "enforcement")
	for name, agent := range s.Agents {
		check(agent.Enforcement, "agents", name, "enforcement")
		if agent.PersonalData != nil && floors == nil {
			found = append(found, s.at(needsUpgrade, "agents", name, "personal_data"))
		}
		if _, listed := s.people()[strings.ToLower(agent.Owner)]; agent.Owner != "" && !listed {
			found = append(found, s.at(fmt.Sprintf("%q is not listed under people%s", agent.Owner,
				spelling.Hint(agent.Owner, slices.Collect(maps.Keys(s.People)))), "agents", name, "owner"))
		}
	}
	if len(s.people()) < len(s.People) {
		found = append(found, s.at("a person is listed twice, in different letter case: keep one entry", "people"))
	}
	return found
}

// people returns each person's roles, by the name in lower case.
func (s *settings) people() map[string][]string {
	roles := map[string][]string{}
	for name, person := range s.People {
		roles[strings.ToLower(name)] = person.Roles
	}
	return roles
}

// floors returns how far each rule or family can be relaxed, or nil if the bundle knows no `enforcement`.
func (l *linter) floors() (floors map[string]string) {
	for _, rule := range l.compiler.GetRulesExact(floorsRef) {
		_ = ast.As(rule.Head.Value.Value, &floors) // if it is no constant, there are none
	}
	return floors
}

func tooRelaxed(name, mode string, floors map[string]string) string {
	family, _, _ := strings.Cut(name, ".")
	switch floor := cmp.Or(floors[family], floors[name]); {
	case family == "engine" || floor == "deny" && mode != "deny":
		return name + " cannot be relaxed: take this entry out"
	case floor == "hold" && mode == "watch":
		return name + " cannot be only watched: write hold, so that a person is asked"
	}
	return ""
}

// ruleNames are those that a bundle's reasons can have.
type ruleNames struct {
	whole    []string
	prefixes []string // of the names that are put together when a rule runs
}

func (l *linter) ruleNames() (n ruleNames) {
	n.prefixes = []string{"brakes."} // any adapter or rule may set a brake
	for name := range l.set.Limits {
		n.whole = append(n.whole, "limits."+name)
	}
	for file, module := range l.compiler.Modules {
		if isTest(file) {
			continue
		}
		var written, strs []string
		computed := false
		ast.WalkTerms(module, func(term *ast.Term) bool {
			if object, ok := term.Value.(ast.Object); ok && object.Get(ast.StringTerm("rule")) != nil {
				name := text(object.Get(ast.StringTerm("rule")))
				written, computed = append(written, name), computed || name == ""
			} else if text(term) != "" && !slices.Contains(module.Package.Path, term) {
				strs = append(strs, text(term))
			}
			return false
		})
		n.whole = append(n.whole, written...)
		if computed && !strings.HasPrefix(file, Base+"/") {
			n.addPieces(strs)
			n.addPieces(stringsIn(l.set.value, "custom"))
		}
	}
	return n
}

// addPieces adds the strings from which a rule may put a name together, such as "mine.no_delete" or "mine.%s".
func (n *ruleNames) addPieces(pieces []string) {
	for _, s := range pieces {
		if start, _, _ := strings.Cut(s, "%"); start == s && strings.Contains(strings.TrimSuffix(s, "."), ".") {
			n.whole = append(n.whole, s)
		} else if strings.Contains(start, ".") {
			n.prefixes = append(n.prefixes, start)
		} else if start != "" {
			n.prefixes = append(n.prefixes, start+".")
		}
	}
}

// stringsIn returns the keys and strings in one of the settings.
func stringsIn(settings any, name string) (all []string) {
	if value, err := ast.InterfaceToValue(field(settings, name)); err == nil {
		ast.WalkTerms(ast.NewTerm(value), func(term *ast.Term) bool {
			all = append(all, text(term))
			return false
		})
	}
	return all
}

func (n ruleNames) problem(name string) string {
	known := slices.Clone(n.whole)
	for _, rule := range slices.Concat(n.whole, n.prefixes) {
		family, _, _ := strings.Cut(rule, ".")
		known = append(known, family)
	}
	if family, isPattern := strings.CutSuffix(name, ".*"); isPattern {
		return fmt.Sprintf("write a family without .*, as %q", family)
	} else if name != "" && slices.Contains(known, name) ||
		slices.ContainsFunc(n.prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
		return ""
	}
	return fmt.Sprintf("no rule or family has the name %q%s", name,
		cmp.Or(spelling.Hint(name, known), ": a name is what a reason has under \"rule\", or its part before the dot"))
}

// approvers reports what a reason asks of its approvers that could never be met, or never be read.
func (l *linter) approvers(reason ast.Object) {
	term := reason.Get(ast.StringTerm("approvers"))
	if term == nil {
		return
	} else if l.floors() == nil {
		l.report(term.Location, false, "approvers: %s", needsUpgrade)
		return
	}
	var wanted action.Approvers
	value, err := ast.JSON(term.Value)
	if err != nil { // it is known only when the rule runs
		return
	}
	data, _ := json.Marshal(value) // it came from JSON
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if wanted.Count = 1; value == nil || decoder.Decode(&wanted) != nil || wanted.Count < 1 || wanted.Owner != "" {
		l.report(term.Location, false, `write approvers as {"count": 2, "role": "finance", "exclude_owner": true}, `+
			"or with some of those")
		return
	}
	owned := false
	for _, agent := range l.set.Agents {
		owned = owned || agent.Owner != ""
	}
	if wanted.ExcludeOwner && !owned {
		l.report(term.Location, false, "exclude_owner would exclude nobody: give the agent an owner in the settings")
	}
	able := 0
	for _, roles := range l.set.people() {
		if !slices.Contains(roles, "viewer") && (wanted.Role == "" || slices.Contains(roles, wanted.Role)) {
			able++
		}
	}
	if able < wanted.Count {
		l.report(term.Location, true, "this needs %s, and people in the settings has %d, so it is never approved",
			wanted, able)
	}
}
