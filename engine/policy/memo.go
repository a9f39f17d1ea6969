package policy

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"
)

// A rule's value follows from the bundle and from the input that it reads, since no built-in that would add anything
// else is allowed. So an evaluation keeps a value from one query to the next, until a field that it read is set anew.
// Only the value of a rule that reads no input at all outlives its evaluation: that is a constant of the bundle.

// A footprint is all of the input that a rule could read, by itself or through others.
type footprint struct {
	fields []string
	whole  bool // any field
}

func (f *footprint) constant() bool { return !f.whole && len(f.fields) == 0 }

func (f *footprint) add(other footprint) {
	f.whole = f.whole || other.whole
	for _, field := range other.fields {
		if !slices.Contains(f.fields, field) {
			f.fields = append(f.fields, field)
		}
	}
}

// A memo has the footprints and the constants of one bundle's rules. It is safe for concurrent use.
type memo struct {
	root       *ast.TreeNode              // of all rules
	slots      map[*ast.TreeNode]int      // of each rule, with those whose paths go on below its own
	footprints []footprint                // by slot
	constants  []atomic.Pointer[ast.Term] // by slot: the rules that read no input, such as tables made from settings
}

func newMemo(compiler *ast.Compiler) *memo {
	m := &memo{root: compiler.RuleTree, slots: map[*ast.TreeNode]int{}}
	known := map[*ast.Rule]footprint{}
	m.root.DepthFirst(func(node *ast.TreeNode) (skipBelow bool) {
		if len(node.Values) == 0 {
			return false
		}
		var all footprint
		node.DepthFirst(func(below *ast.TreeNode) bool {
			for _, rule := range below.Values {
				all.add(footprintOf(rule, compiler, known))
			}
			return false
		})
		m.slots[node] = len(m.footprints)
		m.footprints = append(m.footprints, all)
		return true
	})
	m.constants = make([]atomic.Pointer[ast.Term], len(m.footprints))
	return m
}

// footprintOf does not use the compiler's graph, which leaves out the rules that it thinks a variable cannot name.
func footprintOf(rule *ast.Rule, compiler *ast.Compiler, known map[*ast.Rule]footprint) footprint {
	f, seen := known[rule]
	if seen {
		return f
	}
	known[rule] = footprint{whole: true}        // for a reference that leads back here
	ast.WalkRefs(rule, func(ref ast.Ref) bool { // and those of its else
		if ref.HasPrefix(ast.DefaultRootRef) {
			for _, used := range compiler.GetRulesDynamicWithOpts(ref, ast.RulesOptions{IncludeHiddenModules: true}) {
				f.add(footprintOf(used, compiler, known))
			}
		} else if ref.HasPrefix(ast.InputRootRef) {
			if field, _ := ref[min(1, len(ref)-1)].Value.(ast.String); field != "" {
				f.add(footprint{fields: []string{string(field)}})
			} else {
				f.whole = true
			}
		}
		return false
	})
	known[rule] = f
	return f
}

// slot finds the rule that has exactly this path.
func (m *memo) slot(path ast.Ref) (slot int, found bool) {
	if !path[0].Equal(ast.DefaultRootDocument) || slices.ContainsFunc(path[1:], inexact) { // as in a function's call
		return 0, false
	}
	slot, found = m.slots[m.root.Find(path)]
	return slot, found
}

// noValue is kept for a rule that is undefined.
var noValue = &ast.Term{Value: ast.Null{}}

// An evalCache is OPA's cache of rule values for one evaluation.
type evalCache struct {
	*memo
	own []*ast.Term // by slot

	// For one query.
	rest  topdown.VirtualCache // functions, single keys of a rule, and all under a `with`
	depth int                  // of `with`
}

// forget drops the values that could have read a field.
func (c *evalCache) forget(field string) {
	for slot, value := range c.own {
		if f := &c.footprints[slot]; value != nil && (f.whole || slices.Contains(f.fields, field)) {
			c.own[slot] = nil
		}
	}
}

func (c *evalCache) begin() { c.rest, c.depth = topdown.NewVirtualCache(), 0 }

// end keeps nothing after a failure: OPA goes on past a failed built-in as if it were undefined, and reports it last.
func (c *evalCache) end(failed bool) {
	if failed {
		clear(c.own)
	}
	for slot, value := range c.own {
		if value != nil && c.footprints[slot].constant() {
			c.constants[slot].CompareAndSwap(nil, value)
		}
	}
}

func (c *evalCache) Push()           { c.depth++; c.rest.Push() }
func (c *evalCache) Pop()            { c.depth--; c.rest.Pop() }
func (c *evalCache) Keys() []ast.Ref { return c.rest.Keys() } // only a tracer asks

func (c *evalCache) Get(path ast.Ref) (value *ast.Term, undefined bool) {
	slot, ok := c.slot(path)
	if !ok || c.depth > 0 {
		return c.rest.Get(path)
	}
	value = c.own[slot]
	if value == nil {
		value = c.constants[slot].Load()
	}
	if value == noValue {
		return nil, true
	}
	return value, false
}

func (c *evalCache) Put(path ast.Ref, value *ast.Term) {
	if slot, ok := c.slot(path); ok && c.depth == 0 {
		c.own[slot] = cmp.Or(value, noValue)
	} else if !slices.ContainsFunc(path[1:], inexact) {
		c.rest.Put(path, value)
	}
}

// inexact reports whether a key may hold a number. OPA's cache takes f(5.0) for f(5), though they print differently, so
// a proposer's spelling could get into a constant.
func inexact(key *ast.Term) bool {
	_, isString := key.Value.(ast.String)
	return !isString
}
