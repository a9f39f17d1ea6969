package load

import (
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
)

const kindPath = "input.action.kind"

// kindsOf returns the kinds and families for which a rule can matter, or nil if that may be any: those that its own
// body asks for, or else those of all the rules that use it.
func (f *flow) kindsOf(rule *ast.Rule) []string {
	if kinds, known := f.kinds[rule]; known {
		return kinds
	}
	f.kinds[rule] = nil
	kinds := f.required(rule)
	if kinds == nil {
		kinds = union(f.users[rule], f.kindsOf)
	}
	f.kinds[rule] = kinds
	return kinds
}

// union is nil if the kinds of one rule are.
func union(rules []*ast.Rule, kindsOf func(*ast.Rule) []string) (all []string) {
	for _, rule := range rules {
		kinds := kindsOf(rule)
		if kinds == nil {
			return nil
		}
		all = append(all, kinds...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// required returns the narrowest list of kinds that an expression in the rule's body insists on.
func (f *flow) required(rule *ast.Rule) (narrowest []string) {
	if f.busy[rule.Head] {
		return nil
	}
	f.busy[rule.Head] = true
	defer delete(f.busy, rule.Head)
	for _, expr := range rule.Body {
		if expr.Negated || len(expr.With) > 0 {
			continue
		}
		var kinds []string
		switch terms := expr.Terms.(type) {
		case *ast.Term:
			kinds = union(f.definitions(terms), f.required)
		case []*ast.Term:
			subject, values, whole := f.comparison(terms, rule)
			if subject.path == kindPath && whole && terms[0].String() != ast.NotEqual.Name {
				for _, value := range values {
					kinds = append(kinds, text(value))
				}
			}
		}
		if kinds != nil && (narrowest == nil || len(paramsOf(kinds)) < len(paramsOf(narrowest))) {
			narrowest = kinds
		}
	}
	return narrowest
}

// comparison recognises a call that compares one field of the input with strings, and says whether those are all that
// it is compared with. A prefix of a kind comes back as a family.
func (f *flow) comparison(c ast.Call, in *ast.Rule) (subject source, values []*ast.Term, whole bool) {
	if c[0].String() == "data.writ.lib.covers" && len(c) == 2 {
		values, whole = f.literals(c[1])
		return source{path: kindPath}, values, whole
	}
	if len(c) != 3 {
		return source{}, nil, false
	}
	field, other := c[1], c[2]
	switch c[0].String() {
	case ast.Equal.Name, ast.Equality.Name, ast.NotEqual.Name:
		if text(field) != "" {
			field, other = other, field
		}
		if text(other) != "" {
			values, whole = []*ast.Term{other}, true
		}
	case ast.Member.Name:
		if text(field) != "" { // a string among the elements of a list in the input
			field, values = ast.RefTerm(other, anyKey), []*ast.Term{field}
		} else {
			values, whole = f.literals(other)
		}
	case ast.StartsWith.Name:
		if text(other) != "" {
			values, whole = []*ast.Term{ast.StringTerm(text(other) + "*").SetLocation(other.Location)}, true
		}
	}
	if len(values) == 0 {
		return source{}, nil, false
	}
	from, _ := f.sources(field, in)
	from = slices.CompactFunc(slices.Clone(from), func(a, b source) bool {
		return a.path == b.path && (a.shape == b.shape || strings.HasPrefix(a.path, paramsPath))
	})
	if len(from) > 1 || (c[0].String() == ast.StartsWith.Name && from[0].path != kindPath) {
		return source{}, nil, false
	}
	return from[0], values, whole
}

// literals returns the strings in an array or a set, which may be the value of a rule, and whether it has nothing else.
func (f *flow) literals(term *ast.Term) (values []*ast.Term, whole bool) {
	if rules := f.definitions(term); len(rules) == 1 && rules[0].Head.Value != nil {
		term = rules[0].Head.Value
	}
	collection, whole := term.Value.(interface{ Foreach(func(*ast.Term)) })
	if whole {
		collection.Foreach(func(element *ast.Term) {
			if text(element) == "" {
				whole = false
			} else {
				values = append(values, element)
			}
		})
	}
	return values, whole
}
