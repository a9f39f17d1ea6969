package inspect

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/rego"
	"github.com/open-policy-agent/opa/v1/storage/inmem"
	"github.com/open-policy-agent/opa/v1/topdown"

	"github.com/writ-engine/writ/internal/rego/load"
)

var (
	rulesRoot   = ast.MustParseRef("data.writ.rules")
	decisionRef = ast.MustParseRef("data.writ.decision")
)

// A Cause is one Rego rule that had its say in a decision.
type Cause struct {
	Says    string    `json:"says"`           // deny, hold, warn, granted, or decision for the entry point
	Rule    string    `json:"rule,omitempty"` // of its reason, as Message is
	Message string    `json:"message,omitempty"`
	File    string    `json:"file"`
	Line    int       `json:"line"`
	Source  string    `json:"source"`
	Read    []Reading `json:"read"`
}

// A Reading is a value in the input or the data that a rule read on its way, by itself or through others.
type Reading struct {
	Path  string          `json:"path"`
	Value json.RawMessage `json:"value,omitempty"` // absent if there is none
	File  string          `json:"file,omitempty"`  // of data
	Line  int             `json:"line,omitempty"`
}

// Explain has a bundle's files decide on a whole input, and returns the rules that spoke, with the entry point last.
func Explain(ctx context.Context, files map[string]string, input json.RawMessage) ([]Cause, error) {
	program, err := load.Compile(files)
	compiler, data := program.Compiler, program.Data
	parsed, inputErr := ast.ValueFromReader(bytes.NewReader(input))
	if err := cmp.Or(err, inputErr); err != nil {
		return nil, err
	}
	t := &tracer{queries: map[uint64]*query{}, byRule: map[string]*ruleReads{}}
	decision, err := rego.New(rego.Query(decisionRef.String()), rego.Compiler(compiler),
		rego.Store(inmem.NewFromObject(data)), rego.StrictBuiltinErrors(true)).PrepareForEval(ctx)
	if err == nil { // the index would skip a rule that does not apply, and with it what that rule looks at
		_, err = decision.Eval(ctx, rego.EvalParsedInput(parsed), rego.EvalQueryTracer(t), rego.EvalRuleIndexing(false))
	}
	if err != nil {
		return nil, err
	}
	roots := ast.NewObject(ast.Item(ast.InputRootDocument, ast.NewTerm(parsed)),
		ast.Item(ast.DefaultRootDocument, ast.NewTerm(ast.MustInterfaceToValue(data))))
	causes := make([]Cause, len(t.spoke))
	for i, s := range t.spoke {
		causes[i] = s.Cause
		causes[i].Read = []Reading{}
		for _, ref := range t.facts(s.read, data) {
			causes[i].Read = append(causes[i].Read, reading(files, roots, ref))
		}
	}
	return causes, nil
}

func reading(files map[string]string, roots ast.Object, ref ast.Ref) Reading {
	r := Reading{Path: ref[0].String()}
	if found, err := roots.Get(ref[0]).Value.Find(ref[1:]); err == nil {
		value, _ := ast.JSON(found) // it came from JSON
		r.Value, _ = json.Marshal(value)
	}
	var place []string
	for _, step := range ref[1:] {
		name, isName := step.Value.(ast.String)
		if place = append(place, strings.Trim(step.String(), `"`)); isName && ast.IsVarCompatibleString(string(name)) {
			r.Path += "." + string(name)
		} else {
			r.Path += "[" + step.String() + "]"
		}
	}
	if ref.HasPrefix(ast.DefaultRootRef) {
		r.File, r.Line = load.Locate(files, place)
	}
	return r
}

// reads are references, by their text. Only the part of each that was known before it was read is kept.
type reads map[string]ast.Ref

// A query is one evaluation of a rule's body, a comprehension or a negation.
type query struct {
	parent *query
	rule   *ruleReads // unless it is no rule's, or a function's
	steps  []reads    // of each expression on the way to where it is now
}

// ruleReads are all that a rule has read. Its value is cached, so only its first reader sees that happen.
type ruleReads struct {
	path ast.Ref
	reads
}

type speaker struct {
	Cause
	read reads
}

type tracer struct {
	queries map[uint64]*query
	byRule  map[string]*ruleReads
	spoke   []speaker
}

func (*tracer) Enabled() bool               { return true }
func (*tracer) Config() topdown.TraceConfig { return topdown.TraceConfig{} }

func (t *tracer) TraceEvent(e topdown.Event) {
	q := t.queries[e.QueryID]
	if q == nil {
		q = &query{parent: t.queries[e.ParentID]}
		t.queries[e.QueryID] = q
	}
	switch node := e.Node.(type) {
	case *ast.Expr:
		if e.Op == topdown.EvalOp { // going back to an earlier expression forgets the way that failed
			q.steps = append(q.steps[:min(len(q.steps), node.Index)], reads{})
			q.note(&e, node)
		}
	case *ast.Rule:
		if path := node.Ref().GroundPrefix(); e.Op == topdown.EnterOp && len(node.Head.Args) == 0 {
			q.rule = cmp.Or(t.byRule[path.String()], &ruleReads{path, reads{}})
			q.parent.credit(path) // its reader may have named it by a pattern
			t.byRule[path.String()], q.parent = q.rule, nil
		} else if e.Op == topdown.ExitOp {
			t.exit(&e, q, node)
		}
	}
}

// credit notes a read for the query, and for each that it works for.
func (q *query) credit(ref ast.Ref) {
	for text := ref.String(); q != nil; q = q.parent {
		if len(q.steps) > 0 {
			q.steps[len(q.steps)-1][text] = ref
		}
		if q.rule != nil {
			q.rule.reads[text] = ref
		}
	}
}

func (q *query) note(e *topdown.Event, expr *ast.Expr) {
	visitor := ast.NewGenericVisitor(func(node any) bool {
		ref, isRef := node.(ast.Ref)
		if isRef && ast.RootDocumentNames.Contains(ref[0]) {
			plugged := ref.Copy()
			for i := 1; i < len(ref); i++ {
				plugged[i] = e.Plug(ref[i])
			}
			q.credit(plugged.GroundPrefix())
		}
		_, isBody := node.(ast.Body) // it is a query of its own
		return isRef || isBody
	})
	if operands, isCall := expr.Terms.([]*ast.Term); isCall {
		visitor.Walk(ast.Args(operands[1:]))
	} else if term, isTerm := expr.Terms.(*ast.Term); isTerm {
		visitor.Walk(term)
	}
}

func (t *tracer) exit(e *topdown.Event, q *query, rule *ast.Rule) {
	path, at := rule.Ref(), rule.Location
	s := speaker{Cause{Says: rule.Head.Ref()[0].String(), File: at.File, Line: at.Row, Source: string(at.Text)}, reads{}}
	switch {
	case path.Equal(decisionRef):
	case path.HasPrefix(rulesRoot) && slices.Contains([]string{"deny", "hold", "warn", "granted"}, s.Says):
		if rule.Head.Key != nil {
			reason := e.Plug(rule.Head.Key)
			s.Rule, s.Message = textAt(reason, "rule"), textAt(reason, "message")
		}
		for _, step := range q.steps {
			maps.Copy(s.read, step)
		}
	default:
		return
	}
	if !slices.ContainsFunc(t.spoke, func(o speaker) bool {
		return o.File == s.File && o.Line == s.Line && o.Rule == s.Rule && o.Message == s.Message
	}) {
		t.spoke = append(t.spoke, s)
	}
}

func textAt(object *ast.Term, key string) string {
	value, _ := object.Value.Find(ast.Ref{ast.StringTerm(key)}) // a reason of another shape is the engine's to refuse
	text, _ := value.(ast.String)
	return string(text)
}

// facts follows what was read through other rules down to the input and the data. It leaves out a path that only
// leads to another.
func (t *tracer) facts(first reads, data map[string]any) (found []ast.Ref) {
	all := maps.Clone(first)
	for queue := slices.Collect(maps.Values(first)); len(queue) > 0; queue = queue[1:] {
		for _, rule := range t.byRule {
			if !queue[0].HasPrefix(rule.path) {
				continue
			}
			for text, ref := range rule.reads {
				if all[text] == nil {
					all[text], queue = ref, append(queue, ref)
				}
			}
		}
	}
	for _, text := range slices.Backward(slices.Sorted(maps.Keys(all))) {
		ref := all[text]
		isFact := len(ref) > 1 && (ref.HasPrefix(ast.InputRootRef) || data[strings.Trim(ref[1].String(), `"`)] != nil)
		if isFact && !slices.ContainsFunc(found, func(longer ast.Ref) bool { return longer.HasPrefix(ref) }) {
			found = append(found, ref)
		}
	}
	slices.Reverse(found)
	return found
}
