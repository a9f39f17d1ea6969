package policy

import (
	"encoding/json"
	"flag"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/open-policy-agent/opa/v1/ast"
	"pgregory.net/rapid"
)

// In these, NAME is the rule, and A and B are operands: a part of the input, a constant, or an earlier rule.
var ruleForms = []struct{ rule, uses string }{
	{`NAME := A`, `NAME`},
	{`NAME := [A, B]`, `NAME NAME[1]`},
	{`NAME if A == B`, `NAME`},
	{`NAME if not A`, `NAME`},
	{`NAME if input.action.kind == "1"` + "\nNAME if A == B", `NAME`}, // the rule index reads the input too
	{`NAME := "same" if A == B else := B`, `NAME`},
	{"default NAME := \"default\"\nNAME := A", `NAME`},
	{"NAME := A\nNAME := B", `NAME`},                            // they may conflict
	{`NAME := to_number(json.marshal(A)) else := "no"`, `NAME`}, // it may fail
	{"NAME contains A\nNAME contains B", `NAME NAME["1"] [x|NAME[x]]`},
	{`NAME[k] := [k, A] if some k in ["a", "b"]`, `NAME NAME.a [x|x:=NAME[_]]`},
	{"NAME.a.b := A\nNAME[k].c := B if some k in [\"a\"]", `NAME NAME.a NAME.a.b NAME.a.c`},
	{"NAME.a := A\nNAME[7] := B", `NAME NAME.a NAME[7]`},
	{`NAME := x if some x in [A, B]`, `NAME`},
	{`NAME if { some x in [1, 2]; A; x == 2 }`, `NAME`},
	{`NAME if A`, `NAME`},
	{`NAME if A in {"1", "2"}`, `NAME`},
	{`NAME if { x := A; x == "1" }` + "\nNAME if B == \"2\"", `NAME`},
	{"NAME := 1 if A\nNAME := 1.0 if B", `NAME`},
	{`NAME[k] contains A if some k in ["a", B]`, `NAME NAME.a NAME["1"] NAME.a["1"]`},
	{`NAME contains x if { some x in [A, B]; to_number(x) }`, `NAME NAME["1"] NAME[1]`},
	{"default NAME(_) := 0\nNAME(x) := A if x == B", `NAME(1) NAME("1") NAME(input.now)`},
	{`NAME := {k: v | some k, v in {"a": A}}[input.now]`, `NAME`},
	{`NAME := count([A])`, `NAME`}, // its value stays when its operand changes
	{`NAME[k] := A if some k in [1, B]`, `NAME NAME[1]`},
	{`NAME(x) := [x, A]`, `NAME(1) NAME(input.now)`},
	{`NAME if { every x in [A] { x == B } }`, `NAME`},
	{`NAME := [x | x := A]`, `NAME`},
	{`NAME := $"{A}"`, `NAME`},
	{`NAME := x if { y := B; x := A with input.action.kind as y }`, `NAME`},
	{`NAME := [x, A] if { x := A with input as {"now": "mock"} }`, `NAME`},
	{`NAME := x if { x := A with data.p0 as {"r": "mock"} }`, `NAME`},
	{`NAME := x if { y := B; x := A with json.marshal as y }`, `NAME`},
}

var operands = strings.Fields(`"1" input.action.kind input.effect.writes input.agent.name input.agent.tier
	"1" "2" input.action.key input.action input.now
	input.facts.run.x input.effect input object.get(input,["action","key"],"") [x|x:=input[_].kind]`)

// someRules puts each rule in a package of its own, so that a later one can also read that package whole.
func someRules(t *rapid.T) fstest.MapFS {
	files := fstest.MapFS{}
	var uses []string
	operand := func() string {
		if len(uses) > 0 && rapid.Bool().Draw(t, "earlier") {
			return rapid.SampledFrom(uses).Draw(t, "use")
		}
		return rapid.SampledFrom(operands).Draw(t, "operand")
	}
	for i := range rapid.IntRange(2, 8).Draw(t, "rules") {
		form, path := rapid.SampledFrom(ruleForms).Draw(t, "form"), fmt.Sprint("data.p", i)
		rule := strings.NewReplacer("NAME", "r", "A", operand(), "B", operand()).Replace(form.rule)
		files[path+".rego"] = &fstest.MapFile{Data: fmt.Appendf(nil, "package p%d\n%s", i, rule)}
		uses = append(uses, strings.Fields(strings.ReplaceAll(form.uses, "NAME", path+".r"))...)
		if !strings.HasPrefix(form.rule, "NAME(") {
			uses = append(uses, path, "[x|x:="+path+"[_]]")
		}
	}
	main := "package writ\n"
	for _, query := range []string{"needs", "decision", "mask"} {
		use := rapid.SampledFrom(uses)
		main += fmt.Sprintf("%s := [[v | v := %s], [v | v := %s]]\n", query, use.Draw(t, query), use.Draw(t, query))
	}
	files["main.rego"] = &fstest.MapFile{Data: []byte(main)}
	return files
}

// In these, each ? is one of someValues.
var (
	fieldForms = [][2]string{
		{"action", `{"kind": ?, "key": ?}`}, {"action", `?`}, {"effect", `{"writes": ?, "origins": [?]}`},
		{"agent", `{"name": ?, "tier": ?}`}, {"agent", `{"name": ?}`}, {"now", `?`}, {"facts", `{"run": {"x": ?}}`},
	}
	someValues = []string{`"1"`, `"1"`, `"2"`, `1`, `1.0`, `true`, `false`, `null`, `["1"]`, `["2"]`}
)

// With this cache, OPA works each value out wherever it is used.
type forgetful struct{}

func (forgetful) Push()                         {}
func (forgetful) Pop()                          {}
func (forgetful) Keys() []ast.Ref               { return nil }
func (forgetful) Put(ast.Ref, *ast.Term)        {}
func (forgetful) Get(ast.Ref) (*ast.Term, bool) { return nil, false }

func TestAKeptValueNeverChangesAnAnswer(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	answers, failures := 0, 0
	rapid.Check(t, func(t *rapid.T) {
		for range 3 {
			files := someRules(t)
			b, err := Load(t.Context(), files)
			if err != nil { // the types of its operands do not fit
				continue
			}
			for name, file := range files {
				t.Logf("%s:\n%s", name, file.Data)
			}
			e := b.Begin()
			for range 60 {
				switch rapid.IntRange(0, 19).Draw(t, "begin") {
				case 19:
					e = b.Begin()
				case 18, 17:
					e.End()
					e = b.BeginLike("one")
				case 16, 15:
					e.Keep("action", "effect")
				case 14:
					_ = e.Guess("now", "1")
				}
				setSomeField(t, e)
				q := rapid.SampledFrom([]Query{Needs, Decision, Mask}).Draw(t, "query")
				got, err := e.evalCached(t.Context(), q)
				want, wantErr := e.eval(t.Context(), b.queries[q], forgetful{}, nil)
				if (err == nil) != (wantErr == nil) || err == nil && got.String() != want.String() {
					t.Fatalf("%s on %s:\n got %v, %v\nwant %v, %v", q, e.input, got, err, want, wantErr)
				}
				if answers++; err != nil {
					failures++
				}
			}
		}
	})
	if answers < 5000 || failures < 100 {
		t.Errorf("only %d answers were compared, and %d of them were failures", answers, failures)
	}
}

func setSomeField(t *rapid.T, e *Evaluation) {
	field := rapid.SampledFrom(fieldForms).Draw(t, "field")
	for strings.Contains(field[1], "?") {
		field[1] = strings.Replace(field[1], "?", rapid.SampledFrom(someValues).Draw(t, "value"), 1)
	}
	if err := e.Set(field[0], json.RawMessage(field[1])); err != nil {
		t.Fatal(err)
	}
}

func TestOnlyConstantsAreSharedAndEachIsWorkedOutOnce(t *testing.T) {
	b, err := Load(t.Context(), fstest.MapFS{"main.rego": {Data: []byte(`package writ
needs := {n: m | some n in [1, 2]; m := n * 2}
mask := {"for": input.agent.name}
decision := [needs, mask, _params, _all]
_params := input.action.params
_all := input`)}})
	if err != nil {
		t.Fatal(err)
	}
	var constants []ast.Value
	for range 2 {
		e := b.Begin()
		_, _ = e.Set("agent", map[string]string{"name": "a"}), e.Set("action", map[string]string{"params": "hunter2"})
		value, err := e.evalCached(t.Context(), Decision)
		if err != nil {
			t.Fatal(err)
		}
		constants = append(constants, value.Get(ast.InternedTerm(0)).Value)
	}
	if constants[0] != constants[1] {
		t.Error("the constant was worked out twice")
	}
	for slot := range b.footprints.constants {
		if kept := b.footprints.constants[slot].Load(); kept != nil && kept.Value != constants[0] {
			t.Errorf("%s is kept", kept)
		}
	}
}

// The race detector judges this one.
func TestBundlesWithTheSameRulesLoadAtOnce(t *testing.T) {
	files := fstest.MapFS{"main.rego": {Data: []byte("package writ\nneeds := {}\nmask := {}\ndecision := input.now")}}
	var all sync.WaitGroup
	for range 8 {
		all.Go(func() {
			if b, err := Load(t.Context(), files); err != nil {
				t.Error(err)
			} else if err := b.Begin().Ask(t.Context(), Needs, nil); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
}
