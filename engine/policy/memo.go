package policy

import (
	"cmp"
	"math/big"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"
)

// A rule's value follows from the bundle and from the input, since no built-in that would add anything else is allowed.
// So OPA need not work it out again while the input paths that it names, and the values of the rules that it used,
// are what they were. That is all that is assumed here: OPA evaluates, and this file only remembers.

// A snapshot has the input's value at each path of the footprints. A value that has not changed is the same pointer.
type snapshot struct {
	serial int
	values []*ast.Term

	changed  big.Int // the paths at which it differs from the snapshot with this serial:
	compared int
}

// A kept is a rule's value for one input.
type kept struct {
	value *ast.Term
	input *snapshot
	used  []*ast.Term // the values for that input of the footprint's uses: nil where one is not known, or unused
	asked int         // the serial of the last snapshot for which OPA asked for it
}

// unused stands for a rule that the evaluation of another did not come to.
var unused = &ast.Term{Value: ast.Null{}}

// noValue is kept for a rule that is undefined.
var noValue = &ast.Term{Value: ast.Null{}}

// A memo is OPA's cache of rule values for one evaluation.
type memo struct {
	*footprints
	input  *snapshot
	latest []*ast.Term // by path: its value in the last version of its field
	kept   []kept      // by slot

	// For one query.
	evaluate func(ast.Body) (*ast.Term, error)
	rest     topdown.VirtualCache // functions, single keys of a rule, and all under a `with`
	depth    int                  // of `with`
	learnt   []int                // the slots that were worked out
}

func newMemo(f *footprints) memo {
	return memo{
		footprints: f, input: &snapshot{}, latest: make([]*ast.Term, len(f.paths)), kept: make([]kept, len(f.rules)),
	}
}

// learn takes a field's new value.
func (m *memo) learn(field string, whole *ast.Term) {
	for _, i := range m.pathsIn[field] {
		value := whole
		for _, key := range m.paths[i][1:] {
			if value = value.Get(key); value == nil {
				break
			}
		}
		if !identical(value, m.latest[i]) {
			m.latest[i] = value
		}
	}
}

// see takes a new input, which has the latest values of the fields that it has.
func (m *memo) see(input ast.Object) {
	m.input = &snapshot{serial: m.input.serial + 1, values: make([]*ast.Term, len(m.paths))}
	m.input.values[0] = ast.NewTerm(input)
	input.Foreach(func(field, _ *ast.Term) {
		for _, i := range m.pathsIn[string(field.Value.(ast.String))] {
			m.input.values[i] = m.latest[i]
		}
	})
}

// identical is stricter than Rego's equality, since 5 and 5.0 print differently.
func identical(a, b *ast.Term) bool {
	if a == b || a == nil || b == nil || a == noValue || b == noValue {
		return a == b
	}
	switch x := a.Value.(type) {
	case ast.String, ast.Number, ast.Boolean, ast.Null:
		return x == b.Value
	case *ast.Array:
		y, same := b.Value.(*ast.Array)
		same = same && x.Len() == y.Len()
		for i := 0; same && i < x.Len(); i++ {
			same = identical(x.Elem(i), y.Elem(i))
		}
		return same
	case ast.Set:
		y, same := b.Value.(ast.Set)
		return same && slices.EqualFunc(x.Slice(), y.Slice(), identical)
	case ast.Object:
		y, same := b.Value.(ast.Object)
		return same && x.Len() == y.Len() && !x.Until(func(key, value *ast.Term) bool {
			return inexact(key) || !identical(value, y.Get(key))
		})
	}
	return false
}

// differs reports whether the input has changed at one of the paths since an earlier snapshot.
func (m *memo) differs(paths *big.Int, since *snapshot) bool {
	if since.compared != m.input.serial {
		since.compared = m.input.serial
		since.changed.SetInt64(0)
		for i, value := range since.values {
			if value != m.input.values[i] {
				since.changed.SetBit(&since.changed, i, 1)
			}
		}
	}
	a, b := paths.Bits(), since.changed.Bits()
	for i := range min(len(a), len(b)) {
		if a[i]&b[i] != 0 {
			return true
		}
	}
	return false
}

// known returns a rule's value for the present input, or nil if it must be worked out.
func (m *memo) known(slot int) *ast.Term {
	f, k := &m.rules[slot], &m.kept[slot]
	since := k.input
	switch {
	case since == m.input:
		return k.value
	case since == nil && f.constant():
		return m.constants[slot].Load()
	case since == nil:
		return nil
	case m.differs(&f.all, since):
		k.input = nil // its value stays, so that an equal one can be the same pointer
		if f.with || m.differs(&f.own, since) {
			return nil
		}
		for i, was := range k.used {
			used := f.uses[i]
			if was != unused && m.differs(&m.rules[used].all, since) && (was == nil || m.value(used) != was) {
				return nil
			}
		}
	}
	k.input = m.input
	return k.value
}

// value works a rule out if it is not known. It returns nil after an error, which the query may or may not meet too.
func (m *memo) value(slot int) *ast.Term {
	if value := m.known(slot); value != nil {
		return value
	}
	if _, err := m.evaluate(m.rules[slot].query); err != nil {
		m.forget()
	}
	return m.known(slot)
}

// noteUses comes when a query has ended, since OPA goes on to a rule's other definitions after it has found a value.
func (m *memo) noteUses(slot int) {
	f, k := &m.rules[slot], &m.kept[slot]
	k.used = k.used[:0]
	for _, used := range f.uses {
		var value *ast.Term
		if u := &m.kept[used]; u.asked != m.input.serial && m.rules[used].announced {
			value = unused
		} else if u.input == m.input {
			value = u.value
		}
		k.used = append(k.used, value)
	}
	if f.constant() {
		m.constants[slot].CompareAndSwap(nil, k.value)
	}
}

// forget follows a failure: OPA goes on past a failed built-in as if it were undefined, and reports it last.
func (m *memo) forget() {
	for slot := range m.kept {
		m.kept[slot].input = nil
	}
	m.rest, m.learnt = topdown.NewVirtualCache(), nil
}

// answer evaluates a query.
func (m *memo) answer(query ast.Body, evaluate func(ast.Body) (*ast.Term, error)) (*ast.Term, error) {
	m.evaluate, m.rest, m.depth, m.learnt = evaluate, topdown.NewVirtualCache(), 0, m.learnt[:0]
	value, err := evaluate(query)
	if err != nil {
		m.forget()
	}
	for _, slot := range m.learnt {
		m.noteUses(slot)
	}
	return value, err
}

func (m *memo) Push()           { m.depth++; m.rest.Push() }
func (m *memo) Pop()            { m.depth--; m.rest.Pop() }
func (m *memo) Keys() []ast.Ref { return m.rest.Keys() } // only a tracer asks

func (m *memo) Get(path ast.Ref) (value *ast.Term, undefined bool) {
	slot, ok := m.slot(path)
	if !ok || m.depth > 0 {
		return m.rest.Get(path)
	}
	m.kept[slot].asked = m.input.serial
	if value = m.known(slot); value == noValue {
		return nil, true
	}
	return value, false
}

func (m *memo) Put(path ast.Ref, value *ast.Term) {
	if slot, ok := m.slot(path); ok && m.depth == 0 {
		k := &m.kept[slot]
		if value = cmp.Or(value, noValue); !identical(value, k.value) {
			k.value = value
		}
		k.input, m.learnt = m.input, append(m.learnt, slot)
	} else if !slices.ContainsFunc(path[1:], inexact) {
		m.rest.Put(path, value)
	}
}
