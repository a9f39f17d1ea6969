package load

import (
	"maps"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
)

// A flow follows values from the input and the settings through variables, helper rules, function arguments and
// object.get. It works on modules whose names are resolved and whose expressions are still as they were written.
//
// A term may have several sources, and one that cannot be followed may be anything. A field is missing only if every
// source lacks it, so the flow can miss a mistake but does not invent one.
type flow struct {
	compiler        *ast.Compiler
	input, settings *shape
	anyKind         []string // what an action can be when its rule does not say

	rules []*ast.Rule               // in order, each else on its own
	users map[*ast.Rule][]*ast.Rule // the rules that refer to one
	calls map[*ast.Rule][]call      // of a function
	busy  map[any]bool              // recursion is refused only by a later stage of the compiler
	kinds map[*ast.Rule][]string
}

type call struct {
	operands []*ast.Term
	from     *ast.Rule
}

// A source is one place that a value can come from. The zero source is anywhere.
type source struct {
	path     string // such as input.effect.texts[_]; empty outside the input and the settings
	shape    *shape
	optional string // the path up to its last field that may be absent, if it has one
}

// A gap is a key that leads nowhere from any of the sources.
type gap struct {
	from []source
	key  *ast.Term
}

const paramsPath = "input.action.params"

var anywhere, anyKey = []source{{}}, ast.VarTerm("_")

func (f *flow) index() {
	f.users, f.calls = map[*ast.Rule][]*ast.Rule{}, map[*ast.Rule][]call{}
	f.busy, f.kinds = map[any]bool{}, map[*ast.Rule][]string{}
	for _, name := range slices.Sorted(maps.Keys(f.compiler.Modules)) {
		f.rules = append(f.rules, withElse(f.compiler.Modules[name].Rules)...)
	}
	for _, rule := range f.rules {
		reaches := func(other *ast.Rule) bool { return !isTest(rule.Location.File) || isTest(other.Location.File) }
		visit(rule, func(term *ast.Term) {
			if ref, ok := term.Value.(ast.Ref); ok && ref.HasPrefix(ast.DefaultRootRef) {
				for _, used := range withElse(f.compiler.GetRulesDynamicWithOpts(ref, ast.RulesOptions{})) {
					if reaches(used) {
						f.users[used] = append(f.users[used], rule)
					}
				}
			}
		}, func(c ast.Call) {
			for _, called := range f.definitions(c[0]) {
				if reaches(called) {
					f.calls[called] = append(f.calls[called], call{c[1:], rule})
				}
			}
		})
	}
}

func withElse(rules []*ast.Rule) (all []*ast.Rule) {
	for _, rule := range rules {
		for ; rule != nil && !slices.Contains(all, rule); rule = rule.Else {
			all = append(all, rule)
		}
	}
	return all
}

// definitions returns the rules that a term names exactly.
func (f *flow) definitions(term *ast.Term) []*ast.Rule {
	if ref, ok := term.Value.(ast.Ref); ok && ref.HasPrefix(ast.DefaultRootRef) {
		return withElse(f.compiler.GetRulesExact(ref))
	}
	return nil
}

// visit goes through a rule without its else. It meets a call in the same way as an expression and as a term.
func visit(rule *ast.Rule, onTerm func(*ast.Term), onCall func(ast.Call)) {
	var visitor *ast.GenericVisitor
	visitor = ast.NewGenericVisitor(func(node any) bool {
		switch node := node.(type) {
		case *ast.With: // its target is replaced, not read
			visitor.Walk(node.Value)
			return true
		case *ast.Expr:
			if terms, ok := node.Terms.([]*ast.Term); ok {
				onCall(terms)
			}
		case *ast.Term:
			onTerm(node)
			if c, ok := node.Value.(ast.Call); ok {
				onCall(c)
			}
		}
		return false
	})
	visitor.Walk(rule.Head)
	visitor.Walk(rule.Body)
}

// sources returns where a term in a rule gets its value. If its own last steps lead nowhere, it returns that gap too.
func (f *flow) sources(term *ast.Term, in *ast.Rule) ([]source, *gap) {
	switch value := term.Value.(type) {
	case ast.Var:
		return f.variable(value, in), nil
	case ast.Ref:
		from, rest := f.root(value, in)
		return f.follow(from, rest, in)
	case ast.Call:
		if value[0].String() == ast.ObjectGet.Name && len(value) > 3 {
			return f.get(value, in)
		}
		return f.values(f.definitions(value[0])), nil
	case ast.Object:
		s := closedObject()
		for _, key := range value.Keys() {
			if s.Properties[text(key)] = new(shape); text(key) == "" {
				return anywhere, nil
			}
		}
		return []source{{shape: s}}, nil
	}
	return anywhere, nil
}

func (f *flow) get(c ast.Call, in *ast.Rule) ([]source, *gap) {
	keys := ast.Ref{c[2]}
	if path, ok := c[2].Value.(*ast.Array); ok {
		keys = nil
		path.Foreach(func(key *ast.Term) { keys = append(keys, key) })
	} else if text(c[2]) == "" { // it may be a key, or a whole path
		return anywhere, nil
	}
	from, _ := f.sources(c[1], in)
	found, missing := f.follow(from, keys, in)
	found = slices.Clone(found)
	for i := range found {
		found[i].optional = "" // it has a default
	}
	if object, ok := c[3].Value.(ast.Object); ok && object.Len() > 0 {
		fallback, _ := f.sources(c[3], in)
		found = slices.Concat(found, fallback)
	}
	return found, missing
}

// root splits a reference into the sources of its beginning, and the keys that follow.
func (f *flow) root(ref ast.Ref, in *ast.Rule) ([]source, ast.Ref) {
	switch {
	case ref.HasPrefix(ast.InputRootRef):
		return []source{{path: "input", shape: f.input}}, ref[1:]
	case ref.HasPrefix(settingsRoot):
		return []source{{path: "data.settings", shape: f.settings}}, ref[2:]
	case !ref.HasPrefix(ast.DefaultRootRef):
		from, _ := f.sources(ref[0], in)
		return from, ref[1:]
	}
	for end := len(ref.ConstantPrefix()); end > 1; end-- {
		if rules := f.definitions(ast.NewTerm(ref[:end])); len(rules) > 0 {
			return f.values(rules), ref[end:]
		}
	}
	return anywhere, nil
}

// values returns the sources of a rule's or a function's value.
func (f *flow) values(rules []*ast.Rule) (all []source) {
	for _, rule := range rules {
		if rule.Head.Value == nil || !rule.Head.Ref().IsGround() || f.busy[rule] {
			return anywhere
		}
		f.busy[rule] = true
		from, _ := f.sources(rule.Head.Value, rule)
		all = append(all, from...)
		delete(f.busy, rule)
	}
	return orAnywhere(all)
}

func orAnywhere(sources []source) []source {
	if len(sources) == 0 || slices.Contains(sources, source{}) {
		return anywhere
	}
	return sources
}

func (f *flow) follow(from []source, keys ast.Ref, in *ast.Rule) ([]source, *gap) {
	for _, key := range keys {
		from = f.withParams(from, in)
		step := "[_]"
		if text(key) != "" {
			step = ast.Ref{ast.InputRootDocument, key}.String()[len("input"):]
		}
		var next []source
		for _, s := range from {
			for _, inner := range s.shape.step(key) {
				found := source{shape: inner}
				if s.path != "" {
					found.path, found.optional = s.path+step, s.optional
				}
				if s.path != "" && text(key) != "" && (s.shape == nil || !slices.Contains(s.shape.Required, text(key))) {
					found.optional = found.path
				}
				if !slices.Contains(next, found) {
					next = append(next, found)
				}
			}
		}
		if len(next) == 0 {
			return anywhere, &gap{from, key}
		}
		from = next
	}
	return from, nil
}

// withParams gives input.action.params the shapes that it can have in a rule.
func (f *flow) withParams(from []source, in *ast.Rule) (all []source) {
	for _, s := range from {
		if s.path != paramsPath {
			all = append(all, s)
			continue
		}
		kinds := f.kindsOf(in)
		if kinds == nil {
			kinds = f.anyKind
		}
		for _, params := range paramsOf(kinds) {
			all = append(all, source{path: paramsPath, shape: params})
		}
	}
	return all
}

// variable returns the sources of all that a name is bound to in a rule, in whichever of its scopes.
func (f *flow) variable(name ast.Var, in *ast.Rule) (all []source) {
	key := [2]any{name, in}
	if f.busy[key] {
		return anywhere
	}
	f.busy[key] = true
	defer delete(f.busy, key)
	bind := func(pattern, value *ast.Term, at *ast.Rule, keys ...*ast.Term) {
		if pattern.Value.Compare(name) == 0 && value != nil {
			from, _ := f.sources(value, at)
			from, _ = f.follow(from, keys, at)
			all = append(all, from...)
		} else if _, isRef := pattern.Value.(ast.Ref); !isRef && pattern.Vars().Contains(name) {
			all = append(all, source{})
		}
	}
	for i, arg := range in.Head.Args {
		for _, c := range f.calls[in] {
			if i < len(c.operands) {
				bind(arg, c.operands[i], c.from)
			}
		}
	}
	ast.NewGenericVisitor(func(node any) bool {
		switch node := node.(type) {
		case *ast.Rule:
			return node != in
		case *ast.Expr:
			if (node.IsAssignment() || node.IsEquality()) && len(node.Operands()) == 2 {
				bind(node.Operand(0), node.Operand(1), in)
			}
			if every, ok := node.Terms.(*ast.Every); ok {
				bind(every.Value, every.Domain, in, anyKey)
			}
			if some, ok := node.Terms.(*ast.SomeDecl); ok {
				if c, ok := some.Symbols[0].Value.(ast.Call); ok { // some value in c, or some key, value in c
					bind(c[len(c)-2], c[len(c)-1], in, anyKey)
					if len(c) == 4 {
						bind(c[1], nil, in)
					}
				}
			}
		}
		return false
	}).Walk(in)
	return orAnywhere(all)
}
