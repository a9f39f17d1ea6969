package load

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/writ-engine/writ/internal/spelling"
)

var (
	rulesRoot = ast.MustParseRef("data.writ.rules")
	scanRef   = ast.MustParseRef("data.writ.scan")
)

// The position of the pattern among the operands of each built-in that takes one.
var patternOperand = map[string]int{
	"regex.match": 0, "regex.split": 0, "regex.find_n": 0, "regex.find_all_string_submatch_n": 0, "regex.replace": 1,
}

// A checker finds the mistakes that show once the rules are compiled, and that would make one say nothing.
type checker struct {
	compiler *ast.Compiler
	data     map[string]any
	faults   ast.Errors
}

func checkRules(compiler *ast.Compiler, data map[string]any) ast.Errors {
	c := &checker{compiler: compiler, data: data}
	for _, module := range c.compiler.Modules {
		for _, rule := range module.Rules {
			c.report(rule.Location, c.misplaced(module.Package.Path, rule))
			c.references(rule)
		}
	}
	for _, rule := range c.compiler.GetRules(scanRef) {
		c.early(rule, map[*ast.Rule]bool{})
	}
	c.faults.Sort()
	return c.faults
}

func (c *checker) report(at *ast.Location, problem string) {
	if problem != "" {
		c.faults = append(c.faults, ast.NewError(ast.CompileErr, at, "%s", problem))
	}
}

// misplaced says why the entry point would not find a deny, hold or warn rule.
func (c *checker) misplaced(pkg ast.Ref, rule *ast.Rule) string {
	name := ruleName(rule)
	switch {
	case !slices.Contains(reasonRules, name):
		if pkg.HasPrefix(rulesRoot) && len(c.compiler.Graph.Dependents(rule)) == 0 && isReason(rule) {
			return fmt.Sprintf("%s would never be read: name it deny, hold or warn%s", name,
				spelling.Hint(name, reasonRules))
		}
		return ""
	case len(pkg) != len(rulesRoot)+1 || !pkg.HasPrefix(rulesRoot):
		return unread(name, pkg)
	case rule.Head.RuleKind() != ast.MultiValue || len(rule.Head.Ref()) > 1:
		return fmt.Sprintf(`write this rule as: %s contains {"rule": "family.name", "message": "..."} if { ... }`, name)
	}
	return ""
}

// unread says that a rule is in a package that the entry point does not look into.
func unread(name string, pkg ast.Ref) string {
	last, _ := pkg[len(pkg)-1].Value.(ast.String)
	if last == "rules" || last == "writ" {
		last = "mine"
	}
	return fmt.Sprintf("%s would never be read here: name the package writ.rules.NAME, such as writ.rules.%s",
		name, string(last))
}

// isReason reports whether a rule is a set of what look like reasons.
func isReason(rule *ast.Rule) bool {
	found := false
	ast.WalkTerms(rule, func(term *ast.Term) bool {
		object, ok := term.Value.(ast.Object)
		found = found || (ok && object.Get(ast.StringTerm("rule")) != nil && object.Get(ast.StringTerm("message")) != nil)
		return found
	})
	return found && rule.Head.RuleKind() == ast.MultiValue
}

func (c *checker) references(rule *ast.Rule) {
	ast.WalkExprs(rule, func(expr *ast.Expr) bool {
		ast.WalkRefs(expr, func(ref ast.Ref) bool {
			c.report(expr.Location, c.undefined(ref))
			return false
		})
		if at, ok := patternOperand[expr.Operator().String()]; ok {
			if _, err := regexp.Compile(text(expr.Operand(at))); err != nil {
				c.report(expr.Location, err.Error())
			}
		}
		return false
	})
}

// undefined says that a reference into data names neither a rule nor a data file.
func (c *checker) undefined(ref ast.Ref) string {
	known := ref.ConstantPrefix()
	if !ref.HasPrefix(ast.DefaultRootRef) || len(known) < 2 {
		return ""
	} else if ref.HasPrefix(settingsRoot) && c.data["settings"] == nil {
		return "this rule reads the settings, but there is no settings/data.yaml"
	}
	if folder, _ := known[1].Value.(ast.String); c.data[string(folder)] == nil && len(c.compiler.GetRules(known)) == 0 {
		return fmt.Sprintf("no rule or data file defines %s%s", known, c.dataHint(known))
	}
	return ""
}

// dataHint suggests a spelling for the first part of a reference into data that nothing defines.
func (c *checker) dataHint(ref ast.Ref) string {
	for i := 1; i < len(ref); i++ {
		var names []string
		if i == 1 {
			names = slices.Collect(maps.Keys(c.data))
		}
		for _, rule := range c.compiler.GetRulesWithPrefix(ref[:i]) {
			if path := rule.Ref(); len(path) > i {
				names = append(names, text(path[i]))
			}
		}
		if !slices.Contains(names, text(ref[i])) {
			return spelling.Hint(text(ref[i]), names)
		}
	}
	return ""
}

// text returns the value of a string, and "" for any other term.
func text(term *ast.Term) string {
	s, _ := term.Value.(ast.String)
	return string(s)
}

// written returns a reference without the names that the compiler made up.
func written(ref ast.Ref) string {
	shown := slices.Clone(ref)
	for i := 1; i < len(shown); i++ {
		if !shown[i].IsGround() {
			shown[i] = ast.VarTerm("_")
		}
	}
	return shown.String()
}

// early checks that a scan, and all that it calls, reads only what the input has when it runs.
func (c *checker) early(rule *ast.Rule, seen map[*ast.Rule]bool) {
	if seen[rule] {
		return
	}
	seen[rule] = true
	ast.WalkRefs(rule, func(ref ast.Ref) bool {
		if ref.HasPrefix(ast.InputRootRef) && (len(ref) == 1 ||
			!slices.Contains([]string{`"action"`, `"effect"`}, ref[1].String())) {
			c.report(rule.Location, fmt.Sprintf("a scan depends on %s, but runs when the input has only action and effect", ref))
		}
		return false
	})
	for dependency := range c.compiler.Graph.Dependencies(rule) {
		if next, ok := dependency.(*ast.Rule); ok {
			c.early(next, seen)
		}
	}
}
