package load

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
)

var textFields = []string{"message", "hint"}

// withMessageDefaults returns a copy of the modules in which each reason's message and hint has a default. In Rego, a
// message that reads an absent value makes its whole rule undefined, and the denial would vanish.
func withMessageDefaults(s *ruleSource) map[string]*ast.Module {
	resolved := s.resolved
	if resolved.Failed() {
		return s.modules
	}
	modules := map[string]*ast.Module{}
	for name, module := range resolved.Modules {
		modules[name] = module.Copy()
		for _, rule := range withElse(modules[name].Rules) {
			texts := reasonTexts(resolved, rule)
			for _, field := range textFields {
				for _, term := range texts[field] {
					if giveDefault(resolved, term, field) {
						moveToBody(term, rule)
					}
				}
			}
		}
	}
	return modules
}

// reasonTexts returns the terms that build the message and the hint of each reason in a rule, also where they are
// passed to a function that makes the reason. Where that is a variable that holds a sprintf or a concat, and is read
// nowhere else, it adds that call.
func reasonTexts(resolved *ast.Compiler, rule *ast.Rule) map[string][]*ast.Term {
	texts := writtenTexts(rule)
	visit(rule, func(*ast.Term) {}, func(c ast.Call) {
		ref, _ := c[0].Value.(ast.Ref)
		if functions := resolved.GetRulesExact(ref); len(functions) == 1 && functions[0].Else == nil {
			fields := textVariables(functions[0], writtenTexts(functions[0]))
			for i, parameter := range functions[0].Head.Args {
				if name, _ := parameter.Value.(ast.Var); fields[name] != "" && i+1 < len(c) {
					texts[fields[name]] = append(texts[fields[name]], c[i+1])
				}
			}
		}
	})
	fields := textVariables(rule, texts)
	for _, expr := range rule.Body {
		if (expr.IsAssignment() || expr.IsEquality()) && !expr.Negated && buildsText(expr.Operand(1)) {
			if name, _ := expr.Operand(0).Value.(ast.Var); fields[name] != "" {
				texts[fields[name]] = append(texts[fields[name]], expr.Operand(1))
			}
		}
	}
	return texts
}

// writtenTexts returns the message and the hint of each object in a rule that is a reason, or a part of one.
func writtenTexts(rule *ast.Rule) map[string][]*ast.Term {
	texts := map[string][]*ast.Term{}
	objects := map[*ast.Term]bool{}
	visit(rule, func(term *ast.Term) {
		if object, ok := term.Value.(ast.Object); ok && object.Get(ast.StringTerm("rule")) != nil {
			objects[term] = true
		}
	}, func(c ast.Call) {
		if c[0].String() == ast.ObjectUnion.Name && slices.Contains(reasonRules, ruleName(rule)) {
			for _, part := range c[1:] {
				objects[part] = true
			}
		}
	})
	visit(rule, func(term *ast.Term) {
		for _, field := range textFields {
			if object, ok := term.Value.(ast.Object); ok && objects[term] && object.Get(ast.StringTerm(field)) != nil {
				texts[field] = append(texts[field], object.Get(ast.StringTerm(field)))
			}
		}
	}, func(ast.Call) {})
	return texts
}

// textVariables returns the variables that a rule binds once and reads only as these texts, each with its first field.
func textVariables(rule *ast.Rule, texts map[string][]*ast.Term) map[ast.Var]string {
	fields, others := map[ast.Var]string{}, map[ast.Var]int{}
	for _, field := range textFields {
		for _, term := range texts[field] {
			if name, ok := term.Value.(ast.Var); ok {
				fields[name] = cmp.Or(fields[name], field)
				others[name]--
			}
		}
	}
	for _, part := range []any{rule.Head, rule.Body} {
		ast.WalkVars(part, func(name ast.Var) bool {
			others[name]++
			return false
		})
	}
	maps.DeleteFunc(fields, func(name ast.Var, _ string) bool { return others[name] != 1 })
	return fields
}

// buildsText reports whether a term is a sprintf or a concat, or one of them in another case or trimmed.
func buildsText(term *ast.Term) bool {
	c, _ := term.Value.(ast.Call)
	if len(c) < 2 {
		return false
	}
	switch c[0].String() {
	case ast.Sprintf.Name, ast.Concat.Name:
		return true
	case ast.Upper.Name, ast.Lower.Name, ast.TrimSpace.Name, ast.Substring.Name, ast.Replace.Name:
		return buildsText(c[1])
	}
	return false
}

// moveToBody puts a variable in place of a term in a rule's head, where a comprehension cannot read the body's.
func moveToBody(term *ast.Term, rule *ast.Rule) {
	ast.WalkTerms(rule.Head, func(part *ast.Term) bool {
		if part == term {
			name := ast.VarTerm(fmt.Sprint("__text", len(rule.Body), "__")).SetLocation(term.Location)
			assignment := ast.Assign.Expr(name, term.Copy()).SetLocation(term.Location)
			rule.Body.Append(assignment)
			term.Value = name.Value
		}
		return ast.IsComprehension(part.Value)
	})
}

// giveDefault rewrites a term in place, to [CONDITIONS, array.concat([TERM | true], [DEFAULT])[0]][1]. It reports
// whether the term needed that.
func giveDefault(resolved *ast.Compiler, term *ast.Term, field string) bool {
	conditions, reads := partsOf(resolved, term, map[*ast.Rule]bool{})
	if !reads {
		return false
	}
	fallback := ""
	if field == "message" {
		fallback = fmt.Sprintf("the rule at %s:%d applies, and its message reads a value that is absent",
			term.Location.File, term.Location.Row)
	}
	orNone := ast.ArrayComprehensionTerm(term.Copy(), ast.NewBody(ast.NewExpr(ast.BooleanTerm(true))))
	value := ast.RefTerm(ast.ArrayConcat.Call(orNone, ast.ArrayTerm(ast.StringTerm(fallback))), ast.IntNumberTerm(0))
	if len(conditions) > 0 {
		value = ast.RefTerm(ast.ArrayTerm(ast.ArrayTerm(conditions...), value), ast.IntNumberTerm(1))
	}
	value = value.Copy() // OPA shares the terms of a built-in's name
	ast.WalkNodes(value, func(node ast.Node) bool {
		if node.Loc() == nil {
			node.SetLoc(term.Location)
		}
		return false
	})
	term.Value = value.Value
	return true
}

// partsOf reports whether a term plainly reads a value, and returns those of its parts that its author may well mean as
// conditions: a lookup by a variable, and a rule or function that has conditions of its own.
func partsOf(resolved *ast.Compiler, term *ast.Term, busy map[*ast.Rule]bool) (conditions []*ast.Term, reads bool) {
	conditional := func(ref ast.Ref) bool {
		for _, rule := range resolved.GetRules(ref.ConstantPrefix()) {
			if busy[rule] || rule.Head.Value == nil || rule.Else != nil || rule.Body.String() != "true" ||
				slices.ContainsFunc(rule.Head.Args, func(arg *ast.Term) bool { return ast.ValueName(arg.Value) != "var" }) {
				return true
			}
			busy[rule] = true
			inner, _ := partsOf(resolved, rule.Head.Value, busy)
			delete(busy, rule)
			if len(inner) > 0 {
				return true
			}
		}
		return len(ref.ConstantPrefix()) < len(ref)
	}
	ast.WalkTerms(term, func(part *ast.Term) bool {
		var ref ast.Ref
		switch value := part.Value.(type) {
		case *ast.ArrayComprehension, *ast.SetComprehension, *ast.ObjectComprehension, *ast.TemplateString:
			return true // these always have a value
		case ast.Call:
			ref, _ = value[0].Value.(ast.Ref)
		case ast.Ref:
			ref = value
		}
		if ref == nil || ast.BuiltinMap[ref.String()] != nil {
			return false
		} else if conditional(ref) {
			conditions = append(conditions, part.Copy())
			return true
		}
		reads = true
		return false
	})
	return conditions, reads
}
