package load

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/lazyregexp"
	"github.com/writ-engine/writ/internal/spelling"
)

// The rules whose elements are reasons.
var reasonRules = []string{"deny", "hold", "warn"}

// The rules that the entry point gathers from each package, and the fields of their elements, the required ones first.
var gathered = map[string]struct {
	fields   []string
	required int
}{
	"deny":     {[]string{"rule", "message", "hint", "retry_at", "limit"}, 2},
	"hold":     {[]string{"rule", "message", "hint", "retry_at", "scope", "approvers"}, 2},
	"warn":     {[]string{"rule", "message", "hint", "retry_at", "scope", "approvers"}, 2},
	"counters": {[]string{"key", "window", "amount", "max"}, 2},
	"marks":    {[]string{"scope", "name", "value", "ttl", "once"}, 2},
	"redact":   {[]string{"rule", "path", "pattern", "with", "personal"}, 3},
	"parties":  {}, "conditions": {}, "notes": {}, "scan": {},
}

// A linter finds the mistakes that take more than one line of the source to see.
type linter struct {
	flow
	load  *checker
	set   *settings
	found []Finding
}

// lint follows values through the sound files, and looks for no mistake in them.
func (b *bundleSource) lint(sound ...string) []Finding {
	s := b.settings
	l := &linter{flow: flow{compiler: b.resolved}, load: &checker{compiler: b.resolved, data: b.data}, set: s}
	if readSchema("input", &l.input) != nil || readSchema("settings", &l.settings) != nil || b.resolved.Failed() {
		return nil // the whole compilation fails as well, and says why
	}
	l.anyKind = append(builtIn("*"), slices.DeleteFunc(s.granted(), func(kind string) bool { return !isOwn(kind) })...)
	if s.file == "" { // the bundle grants kinds in a way of its own
		l.anyKind = append(l.anyKind, "*")
	}
	if !slices.ContainsFunc(l.anyKind, isOwn) { // another adapter could use these names for other facts
		l.input.Properties["facts"].Properties["run"].Properties = runFacts()
	}
	if all, ok := s.value.(map[string]any); ok {
		l.settings.Properties["custom"] = shapeOfValue(all["custom"])
	}
	l.index()
	for _, rule := range l.rules {
		if isTest(rule.Location.File) {
			l.test(rule)
			continue
		} else if slices.Contains(sound, rule.Location.File) {
			continue
		}
		l.name(rule)
		l.element(rule)
		l.absences(rule)
		visit(rule, func(term *ast.Term) { l.path(term, rule) }, func(c ast.Call) {
			l.path(ast.NewTerm(c).SetLocation(c[0].Location), rule)
			l.compared(c, rule)
			l.letterCase(c)
		})
	}
	return slices.Concat(l.found, s.doubts(l.conditions()), l.enforcementFaults())
}

func (l *linter) report(at *ast.Location, warning bool, format string, args ...any) {
	if at != nil {
		l.found = append(l.found, Finding{at.File, at.Row, fmt.Sprintf(format, args...), warning})
	}
}

// path reports a reference, or a call of object.get, that can never have a value.
func (l *linter) path(term *ast.Term, in *ast.Rule) {
	_, missing := l.sources(term, in)
	if missing == nil || text(missing.key) == "" {
		return
	}
	var path string
	var fields []string
	for _, s := range missing.from {
		path, fields = cmp.Or(path, s.path), append(fields, s.shape.fields()...)
	}
	slices.Sort(fields)
	key, at := text(missing.key), cmp.Or(missing.key.Location, term.Location)
	hint := spelling.Hint(key, fields)
	advice := hint
	if hint == "" && len(fields) > 0 {
		advice = ": it has " + strings.Join(slices.Compact(fields), ", ")
	}
	switch _, withDefault := term.Value.(ast.Call); {
	case path == "":
	case path == "data.settings" && hint == "":
		l.report(at, false, "%s.%s is not a setting: your own belong under custom", path, key)
	case strings.HasPrefix(path, "data.settings.custom"):
		if hint != "" || !withDefault {
			l.report(at, true, "%s.%s is not set, so what reads it says nothing%s", path, key, hint)
		}
	case path == paramsPath && l.kindsOf(in) == nil:
		l.report(at, false, "no kind has the parameter %q%s", key,
			cmp.Or(hint, ": if a kind of your own does, grant it under agents"))
	case path == paramsPath:
		l.report(at, false, "%s has no parameter %q%s", strings.Join(l.kindsOf(in), " or "), key, advice)
	case strings.HasPrefix(path, "input"):
		l.report(at, false, "%s.%s is not in the policy input%s", path, key, advice)
	default:
		l.report(at, false, "%s.%s is not a setting%s", path, key, advice)
	}
}

// compared reports a string that the field it is compared with can never be.
func (l *linter) compared(c ast.Call, in *ast.Rule) {
	subject, values, _ := l.comparison(c, in)
	agents := append(slices.Collect(maps.Keys(l.set.Agents)), "operator")
	// A list may have a spelling that never comes beside the one that does.
	listed := func(s string) bool {
		return slices.ContainsFunc(values, func(v *ast.Term) bool { return text(v) == s })
	}
	for _, term := range values {
		switch value := text(term); {
		case subject.path == kindPath:
			if problem, doubt := kindProblem(value, l.set.granted()); problem != "" {
				l.report(term.Location, doubt, "%s", problem)
			}
		case subject.path == "input.agent.name" && l.set.file != "" && !slices.Contains(agents, value):
			l.report(term.Location, true, "%q is not listed under agents%s", value, spelling.Hint(value, agents))
		case subject.path == paramsPath+".method" && !listed(strings.ToUpper(value)):
			kinds := l.kindsOf(in)
			if kinds == nil {
				kinds = l.anyKind
			}
			// A kind of the user's own may have a method too.
			if own := slices.ContainsFunc(kinds, isOwn); !own || slices.Contains(kinds, action.HTTPRequest) {
				l.report(term.Location, own, "the method of an http.request is never %q, so %s says nothing of one: "+
					"did you mean %q?", value, reasonName(in), strings.ToUpper(value))
			}
		case slices.Contains(originPaths, subject.path) && (plainOrigin(value) == "" || !listed(plainOrigin(value))):
			l.report(term.Location, false, "an origin is never %q, so %s says nothing: write scheme://host[:port] in lower "+
				"case, with no default port or final slash", value, reasonName(in))
		case subject.shape != nil && subject.shape.Enum != nil && !slices.Contains(subject.shape.Enum, value):
			l.report(term.Location, false, "%s is never %q%s", subject.path, value,
				cmp.Or(spelling.Hint(value, subject.shape.Enum), ": it is one of "+strings.Join(subject.shape.Enum, ", ")))
		}
	}
}

var (
	originPaths = []string{"input.effect.origins[_]", "input.effect.url.origin"}
	originValue = lazyregexp.New(`^[a-z][a-z0-9+.-]*://[^/]*$`)
	defaultPort = lazyregexp.New(`^(https://.*):443$|^(http://.*):80$`)
)

// plainOrigin returns an origin as policy sees it, or "" for what is none.
func plainOrigin(s string) string {
	return originValue.FindString(defaultPort.ReplaceAllString(strings.TrimSuffix(strings.ToLower(s), "/"), "$1$2"))
}

// letterCase reports a comparison of lower(x) with capitals, or of upper(x) with small letters.
func (l *linter) letterCase(c ast.Call) {
	if operator := c[0].String(); len(c) != 3 || operator != ast.Equal.Name && operator != ast.NotEqual.Name {
		return
	}
	for _, sides := range [][2]*ast.Term{{c[1], c[2]}, {c[2], c[1]}} {
		if inner, ok := sides[0].Value.(ast.Call); ok {
			change := map[string]func(string) string{"lower": strings.ToLower, "upper": strings.ToUpper}[inner[0].String()]
			if value := text(sides[1]); change != nil && change(value) != value {
				l.report(sides[1].Location, false, "%s never gives %q: did you mean %q?", inner[0], value, change(value))
			}
		}
	}
}

// reasonName returns the name under which a rule denies or holds, or else its name in Rego.
func reasonName(rule *ast.Rule) string {
	name := ruleName(rule)
	visit(rule, func(term *ast.Term) {
		if object, ok := term.Value.(ast.Object); ok && object.Get(ast.StringTerm("rule")) != nil {
			name = cmp.Or(text(object.Get(ast.StringTerm("rule"))), name)
		}
	}, func(ast.Call) {})
	return name
}

func inRules(rule *ast.Rule) bool {
	pkg := rule.Module.Package.Path
	return len(pkg) == len(rulesRoot)+1 && pkg.HasPrefix(rulesRoot)
}

// name reports a rule that nothing reads.
func (l *linter) name(rule *ast.Rule) {
	name := ruleName(rule)
	if len(l.users[rule]) > 0 || strings.HasPrefix(name, "test_") || !slices.Contains(rule.Module.Rules, rule) ||
		rule.Module.Package.Path.String() == "data.writ" {
		return
	}
	_, special := gathered[name]
	switch hint := spelling.Hint(name, slices.Collect(maps.Keys(gathered))); {
	case special && !inRules(rule):
		l.report(rule.Location, false, "%s", unread(name, rule.Module.Package.Path))
	case name == "warn" && l.floors() == nil:
		l.report(rule.Location, false, "warn: %s", needsUpgrade)
	case special:
	case hint != "" && len(rule.Head.Args) == 0:
		l.report(rule.Location, false, "%s would never be read%s", name, hint)
	case name == "allow":
		l.report(rule.Location, false, "allow would never be read: what is granted in the settings is allowed, "+
			"unless a rule named deny or hold objects")
	case strings.HasPrefix(rule.Location.File, Base+"/") && name[0] != '_': // for an add-on, which may be absent
	case inRules(rule):
		l.report(rule.Location, true, "nothing reads %s: use it in a deny or hold rule, or remove it", name)
	}
}

// element reports an element of deny, counters and the like that the engine would refuse as an odd answer.
func (l *linter) element(rule *ast.Rule) {
	name, key := ruleName(rule), rule.Head.Key
	want := gathered[name]
	if want.fields == nil || key == nil || !inRules(rule) {
		return
	}
	if variable, ok := key.Value.(ast.Var); ok {
		for _, expr := range rule.Body {
			if expr.IsAssignment() && expr.Operand(0).Value.Compare(variable) == 0 {
				key = expr.Operand(1)
			}
		}
	}
	required := want.fields[:want.required]
	if c, ok := key.Value.(ast.Call); text(key) != "" || (ok && c[0].String() == ast.Sprintf.Name) {
		l.report(key.Location, false, "an element of %s is an object with %s, not a string", name,
			strings.Join(required, " and "))
	}
	object, ok := key.Value.(ast.Object)
	if !ok {
		return
	}
	l.approvers(object)
	sound := object.Get(ast.StringTerm("personal")) == nil // that stands for a pattern
	for _, field := range object.Keys() {
		if !slices.Contains(want.fields, text(field)) {
			if sound = false; text(field) != "" {
				l.report(field.Location, false, "an element of %s has no field %s%s", name, field,
					cmp.Or(spelling.Hint(text(field), want.fields), ": it has "+strings.Join(want.fields, ", ")))
			}
		}
	}
	for _, field := range required {
		if sound && object.Get(ast.StringTerm(field)) == nil {
			l.report(key.Location, false, "an element of %s needs the field %q", name, field)
		}
	}
}

// conditions returns the names that rules state, or nil if some name is only known when a rule runs.
func (l *linter) conditions() []string {
	names := []string{}
	for _, rule := range l.rules {
		if ruleName(rule) == "conditions" && inRules(rule) && !isTest(rule.Location.File) {
			if rule.Head.Key == nil || text(rule.Head.Key) == "" {
				return nil
			}
			names = append(names, text(rule.Head.Key))
		}
	}
	return names
}

// test reports what makes a test pass for the wrong reason, or not run. A test may well use an input that is odd.
func (l *linter) test(rule *ast.Rule) {
	name := ruleName(rule)
	prefix, _, _ := strings.Cut(name, "_")
	if len(l.users[rule]) == 0 && (name == "test" || spelling.Nearest(prefix, []string{"test"}) != "") {
		l.report(rule.Location, true, "%s is never run: begin its name with test_", name)
	}
	visit(rule, func(term *ast.Term) {
		if ref, ok := term.Value.(ast.Ref); ok && !l.replaced(ref, rule) {
			if problem := l.load.undefined(ref); problem != "" {
				l.report(term.Location, false, "%s", problem)
			}
		}
	}, func(ast.Call) {})
	ast.WalkWiths(rule, func(with *ast.With) bool {
		if ref, ok := with.Target.Value.(ast.Ref); ok && (ref.HasPrefix(ast.InputRootRef) || ref.HasPrefix(settingsRoot)) {
			l.mock(ref, with.Value, with.Location, rule)
		}
		return false
	})
}

// replaced reports whether a test makes up the data that a reference leads to.
func (l *linter) replaced(ref ast.Ref, in *ast.Rule) (found bool) {
	ast.WalkWiths(in, func(with *ast.With) bool {
		target, ok := with.Target.Value.(ast.Ref)
		found = found || (ok && ref.HasPrefix(target) && l.load.dataHint(target) == "")
		return found
	})
	return found
}

// mock reports a misspelt field in what a test puts in place of the input or the settings.
func (l *linter) mock(ref ast.Ref, value *ast.Term, at *ast.Location, in *ast.Rule) {
	if _, missing := l.sources(ast.NewTerm(ref), in); missing != nil {
		var fields []string
		for _, s := range missing.from {
			fields = append(fields, s.shape.fields()...)
		}
		if hint := spelling.Hint(text(missing.key), fields); hint != "" {
			l.report(at, true, "the test sets %s, which a real decision never has%s", ref, hint)
		}
	} else if object, ok := value.Value.(ast.Object); ok {
		object.Foreach(func(key, field *ast.Term) { l.mock(ref.Append(key), field, key.Location, in) })
	}
}
