package load

import (
	"fmt"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
)

// An absence check finds where a deny or hold rule says nothing because the proposer left a value out.
type absence struct {
	*linter
	name string // the rule's own, such as mine.no_delete
	seen map[*ast.Rule]bool
}

const headersPath = paramsPath + ".headers"

func (l *linter) absences(rule *ast.Rule) {
	if verdict := ruleName(rule); verdict != "deny" && verdict != "hold" {
		return
	}
	name := reasonName(rule)
	a := absence{l, name, map[*ast.Rule]bool{}}
	present := append(l.requiredPaths(rule, map[*ast.Rule]bool{}), l.handled(rule.Module)...)
	a.conditions(rule, present)
	for field, terms := range reasonTexts(l.compiler, rule) {
		for _, term := range terms {
			for _, s := range l.optionalIn(term, rule, present) {
				l.report(term.Location, !l.assignedOnlyFor(term, rule, s),
					"the %s of %s reads %s, and has no value when that is absent: write %s", field, name, s.path, withDefault(s))
			}
		}
	}
}

// assignedOnlyFor reports whether a rule's body puts a value in a variable that only a text reads. No default for the
// text helps then: the assignment itself fails, and the rule with it.
func (l *linter) assignedOnlyFor(term *ast.Term, rule *ast.Rule, s source) bool {
	uses := map[ast.Var]int{}
	ast.WalkVars(rule.Body, func(name ast.Var) bool {
		uses[name]++
		return false
	})
	return slices.ContainsFunc(rule.Body, func(expr *ast.Expr) bool {
		if !expr.IsAssignment() || buildsText(expr.Operand(1)) {
			return false
		}
		name, _ := expr.Operand(0).Value.(ast.Var)
		return uses[name] == 1 && term.Vars().Contains(name) &&
			slices.ContainsFunc(l.optionalIn(expr.Operand(1), rule, nil), func(read source) bool { return read.path == s.path })
	})
}

// conditions goes through a rule's body, and the bodies of the rules that must hold for it.
func (a absence) conditions(rule *ast.Rule, present []string) {
	if a.seen[rule] {
		return
	}
	a.seen[rule] = true
	for _, expr := range rule.Body {
		for _, helper := range a.helpers(expr) {
			a.conditions(helper, present)
		}
		if !expr.IsCall() || len(expr.With) > 0 {
			continue
		}
		operator := expr.Operator().String()
		equality := operator == ast.Equal.Name || operator == ast.Equality.Name
		for _, operand := range expr.Operands() {
			_, nested := operand.Value.(ast.Call)
			// Rego evaluates the operands of a negated call before the not, except for the plain sides of an equality.
			objects := operator == ast.NotEqual.Name && !expr.Negated || expr.Negated && (!equality || nested)
			for _, s := range a.optionalIn(operand, rule, present) {
				if objects {
					a.report(expr.Location, true, "%s says nothing when %s is absent, so such an action passes: write %s in its "+
						"place", a.name, s.path, withDefault(s))
				} else if name, ok := headerName(s); ok && !expr.Negated && !expr.IsAssignment() {
					a.report(expr.Location, true, "%s says nothing when the header %s comes in another letter case: "+
						"write data.writ.lib.header(%[2]s)", a.name, name)
				}
			}
		}
	}
}

// helpers returns the rules that an expression requires to hold.
func (f *flow) helpers(expr *ast.Expr) []*ast.Rule {
	if term, ok := expr.Terms.(*ast.Term); ok && !expr.Negated {
		return f.definitions(term)
	} else if terms, ok := expr.Terms.([]*ast.Term); ok && !expr.Negated {
		return f.definitions(terms[0])
	}
	return nil
}

// reads calls back with the sources of each value that a term needs.
func (f *flow) reads(term any, in *ast.Rule, each func(source)) {
	ast.WalkTerms(term, func(part *ast.Term) bool {
		switch value := part.Value.(type) {
		case *ast.ArrayComprehension, *ast.SetComprehension, *ast.ObjectComprehension, *ast.TemplateString:
			return true
		case ast.Call:
			if value[0].String() == ast.ObjectGet.Name {
				f.reads(value[1], in, each)
				return true
			}
		case ast.Ref, ast.Var:
			from, _ := f.sources(part, in)
			for _, s := range from {
				each(s)
			}
			return true
		}
		return false
	})
}

// optionalIn returns the parts of the action that a term needs, and that may be absent.
func (f *flow) optionalIn(term *ast.Term, in *ast.Rule, present []string) (found []source) {
	f.reads(term, in, func(s source) {
		if strings.HasPrefix(s.optional, "input.action.") &&
			!slices.ContainsFunc(present, func(path string) bool { return strings.HasPrefix(path, s.optional) }) &&
			!slices.ContainsFunc(found, func(other source) bool { return other.path == s.path }) {
			found = append(found, s)
		}
	})
	return found
}

// requiredPaths returns the paths that a rule's author has made a condition of it.
func (f *flow) requiredPaths(rule *ast.Rule, seen map[*ast.Rule]bool) (paths []string) {
	if seen[rule] {
		return nil
	}
	seen[rule] = true
	for _, expr := range rule.Body {
		for _, helper := range f.helpers(expr) {
			paths = append(paths, f.requiredPaths(helper, seen)...)
		}
		if expr.Negated || expr.IsAssignment() || expr.IsCall() && expr.Operator().String() == ast.NotEqual.Name {
			continue
		}
		f.reads(expr, rule, func(s source) {
			if _, bare := expr.Terms.(*ast.Term); bare || !strings.HasPrefix(s.path, headersPath) {
				paths = append(paths, s.path)
			}
		})
	}
	return paths
}

// handled returns the paths whose absence some rule of a module asks about.
func (f *flow) handled(module *ast.Module) (paths []string) {
	for _, rule := range module.Rules {
		for _, expr := range rule.Body {
			if term, ok := expr.Terms.(*ast.Term); ok && expr.Negated {
				f.reads(term, rule, func(s source) { paths = append(paths, s.path) })
			}
		}
	}
	return paths
}

func headerName(s source) (quoted string, ok bool) {
	ref, err := ast.ParseRef(s.path)
	if err != nil || !strings.HasPrefix(s.path, headersPath) || len(ref) != 5 || text(ref[4]) == "" {
		return "", false
	}
	return ref[4].String(), true
}

// withDefault writes the form of a path that always has a value.
func withDefault(s source) string {
	ref, err := ast.ParseRef(s.path)
	if err != nil || !ref.IsGround() {
		return "it with object.get and a default"
	}
	root := 2
	if strings.HasPrefix(s.path, paramsPath) {
		root = 3
	}
	return fmt.Sprintf(`object.get(%s, %s, "")`, ref[:root], ast.NewArray(ref[root:]...))
}
