package policy

import (
	"math/big"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/open-policy-agent/opa/v1/ast"
)

// A footprint is all that a rule could read, as its text shows. What its functions read counts as its own.
type footprint struct {
	query ast.Body // binds result to its value
	own   big.Int  // a bit for each of the input paths that it names
	uses  []int    // the slots of the rules that it names, in their order
	all   big.Int  // own, and the same of all that it uses
	with  bool     // it may use a rule's value for another input

	// OPA asks the cache for its whole value before each use. That is not certain of one whose path has a number in
	// it, or has other rules below it.
	announced bool
}

func (f *footprint) constant() bool { return f.all.Sign() == 0 }

// footprints are those of one bundle's rules. They are safe for concurrent use.
type footprints struct {
	root      *ast.TreeNode              // of all rules
	slots     map[*ast.TreeNode]int      // of each rule, with those whose paths go on below its own
	rules     []footprint                // by slot
	constants []atomic.Pointer[ast.Term] // by slot: the rules that read no input, such as tables made from settings
	paths     []ast.Ref                  // into the input. The first is empty, and stands for all of it
	pathsIn   map[string][]int           // by field
}

var result = ast.VarTerm("result")

func queryFor(path ast.Ref) ast.Body {
	return ast.NewBody(ast.Equality.Expr(ast.NewTerm(path), result))
}

// A survey finds the footprints. It does not use the compiler's graph, which leaves out the rules that it thinks a
// variable cannot name.
type survey struct {
	*footprints
	compiler *ast.Compiler
	slotOf   map[*ast.Rule]int
	pathOf   map[string]int
	names    map[*ast.Rule]*names
}

// names are those in the text of one definition, and of its else.
type names struct {
	paths []int
	rules []*ast.Rule
	with  bool
}

// Bundles with the same rules share a compiler, and the first of them wraps its indexes.
var wrapping sync.Mutex

func newFootprints(compiler *ast.Compiler) *footprints {
	wrapping.Lock()
	defer wrapping.Unlock()
	m := &footprints{root: compiler.RuleTree, slots: map[*ast.TreeNode]int{}, paths: []ast.Ref{{}}}
	m.pathsIn = map[string][]int{}
	s := survey{m, compiler, map[*ast.Rule]int{}, map[string]int{"input": 0}, map[*ast.Rule]*names{}}
	var definitions [][]*ast.Rule
	m.root.DepthFirst(func(node *ast.TreeNode) (skipBelow bool) {
		if len(node.Values) == 0 || len(node.Values[0].Head.Args) > 0 {
			return false
		}
		var all []*ast.Rule
		node.DepthFirst(func(below *ast.TreeNode) bool {
			for _, rule := range below.Values {
				all, s.slotOf[rule] = append(all, rule), len(definitions)
			}
			return false
		})
		m.slots[node], definitions = len(definitions), append(definitions, all)
		if _, wrapped := node.Index.(neverEmpty); !wrapped {
			node.Index = neverEmpty{node.Index, never(all[0])}
		}
		return true
	})
	m.rules, m.constants = make([]footprint, len(definitions)), make([]atomic.Pointer[ast.Term], len(definitions))
	for slot, all := range definitions {
		path := all[0].Ref().GroundPrefix()
		m.rules[slot].query = queryFor(path)
		m.rules[slot].announced = !slices.ContainsFunc(path[1:], inexact) && len(m.root.Find(path).Children) == 0
		visited := map[*ast.Rule]bool{}
		for _, rule := range all {
			s.addOwn(&m.rules[slot], rule, visited)
		}
	}
	for grown := true; grown; {
		grown = m.spread()
	}
	for slot := range m.rules {
		f := &m.rules[slot]
		f.uses = slices.DeleteFunc(f.uses, func(used int) bool { return m.rules[used].constant() })
	}
	return m
}

// A neverEmpty is a rule's index. Where that finds no definition, OPA would not tell the cache that the rule was used.
type neverEmpty struct {
	ast.RuleIndex
	never *ast.Rule
}

func (i neverEmpty) Lookup(resolver ast.ValueResolver) (*ast.IndexResult, error) {
	found, err := i.RuleIndex.Lookup(resolver)
	if err == nil && found.Empty() {
		found.Rules = append(found.Rules, i.never)
	}
	return found, err
}

// never returns a definition of the same rule that does not hold.
func never(rule *ast.Rule) *ast.Rule {
	return &ast.Rule{
		Head: rule.Head, Module: rule.Module, Location: rule.Location,
		Body: ast.NewBody(ast.NewExpr(ast.InternedTerm(false))),
	}
}

func (s survey) addOwn(f *footprint, rule *ast.Rule, visited map[*ast.Rule]bool) {
	if visited[rule] {
		return
	}
	visited[rule] = true
	named := s.namesIn(rule)
	f.with = f.with || named.with
	for _, path := range named.paths {
		f.own.SetBit(&f.own, path, 1)
	}
	for _, used := range named.rules {
		if slot, hasValue := s.slotOf[used]; !hasValue || len(used.Head.Args) > 0 {
			s.addOwn(f, used, visited)
		} else if !slices.Contains(f.uses, slot) {
			f.uses = append(f.uses, slot)
		}
	}
}

func (s survey) namesIn(rule *ast.Rule) *names {
	if known := s.names[rule]; known != nil {
		return known
	}
	n := &names{}
	s.names[rule] = n
	ast.NewGenericVisitor(func(node any) bool {
		switch node := node.(type) {
		case *ast.With:
			n.with = true
		case ast.Ref:
			if node.HasPrefix(ast.DefaultRootRef) {
				all := ast.RulesOptions{IncludeHiddenModules: true}
				n.rules = append(n.rules, s.compiler.GetRulesDynamicWithOpts(node, all)...)
			} else if node.HasPrefix(ast.InputRootRef) {
				n.paths = append(n.paths, s.path(node.StringPrefix()))
			}
		}
		return false
	}).Walk(rule)
	return n
}

func (s survey) path(ref ast.Ref) int {
	name := ref.String()
	if _, known := s.pathOf[name]; !known {
		field := string(ref[1].Value.(ast.String))
		s.pathsIn[field] = append(s.pathsIn[field], len(s.paths))
		s.pathOf[name], s.paths = len(s.paths), append(s.paths, ref[1:])
	}
	return s.pathOf[name]
}

// spread adds to each footprint those of the rules that it uses, and reports whether any has grown.
func (m *footprints) spread() (grown bool) {
	var all big.Int
	for slot := range m.rules {
		f := &m.rules[slot]
		all.Set(&f.own)
		for _, used := range f.uses {
			all.Or(&all, &m.rules[used].all)
		}
		if all.Cmp(&f.all) != 0 {
			f.all.Set(&all)
			grown = true
		}
	}
	return grown
}

// slot finds the rule that has exactly this path.
func (m *footprints) slot(path ast.Ref) (slot int, found bool) {
	if !path[0].Equal(ast.DefaultRootDocument) || slices.ContainsFunc(path[1:], inexact) { // as in a function's call
		return 0, false
	}
	slot, found = m.slots[m.root.Find(path)]
	return slot, found
}

// inexact reports whether a key may hold a number. OPA's cache takes f(5.0) for f(5), though they print differently, so
// a proposer's spelling could get into a constant.
func inexact(key *ast.Term) bool {
	_, isString := key.Value.(ast.String)
	return !isString
}
