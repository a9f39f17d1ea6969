package main

import (
	"reflect"
	"strings"
	"testing"
	"text/template/parse"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/agent/custom"
	"github.com/writ-engine/writ/internal/agent/mail"
	"github.com/writ-engine/writ/internal/agent/moltbook"
	"github.com/writ-engine/writ/internal/app"
	"github.com/writ-engine/writ/internal/operator/explain"
	"github.com/writ-engine/writ/internal/scaffold"
)

// reportData has the type that a command gives each report. The other reports get theirs from those that print them.
var reportData = map[string]any{
	"exchanges": moltbook.Acquaintance{}, "explanation": explain.Explanation{}, "finding": finding{},
	"reasons": action.Decision{}, "status": status{}, "version": build{},
	"account": struct {
		app.MoltbookStatus
		Known bool
	}{},
	"task_event": struct {
		custom.Event
		DryRun bool
	}{},
	"mail_event": struct {
		mail.Event
		DryRun bool
	}{},
	"moltbook_event": struct {
		moltbook.Event
		DryRun bool
	}{},
	"plan": struct {
		*scaffold.Plan
		InBase map[string]int
		Diffs  bool
	}{},
	"exec": struct {
		*app.Summary
		Config, Settings string
	}{},
	"project": struct {
		Dir     string
		Mailbox scaffold.Mailbox
		Uses    []scaffold.Use
		Flag    string
		Keys    string
	}{},
	"registered": struct {
		action.MoltbookAccount
		KeyFile string
	}{},
}

func TestNoBranchOfAReportNamesAMissingField(t *testing.T) {
	checked := map[string]bool{}
	for name, data := range reportData {
		checkReport(t, checked, name, reflect.TypeOf(data))
	}
	files, _ := reports.ReadDir("reports")
	for _, f := range files {
		if !checked[strings.TrimSuffix(f.Name(), ".txt")] {
			t.Errorf("%s has no entry in reportData, and no report prints it", f.Name())
		}
	}
}

func checkReport(t *testing.T, checked map[string]bool, name string, data reflect.Type) {
	checked[name] = true
	source, err := reports.ReadFile("reports/" + name + ".txt")
	if err != nil {
		t.Fatal(err)
	}
	tree := parse.New(name)
	tree.Mode = parse.SkipFuncCheck
	if _, err := tree.Parse(string(source), "", "", map[string]*parse.Tree{}); err != nil {
		t.Fatal(err)
	}
	c := reportChecker{t, checked, name, map[string]reflect.Type{"$": data}}
	c.typeOf(tree.Root, data)
}

type reportChecker struct {
	*testing.T
	checked   map[string]bool
	name      string
	variables map[string]reflect.Type
}

// typeOf checks all that is below a node. A literal or a function's result counts as a string, which has no fields.
func (c reportChecker) typeOf(node parse.Node, dot reflect.Type) reflect.Type {
	result := reflect.TypeFor[string]()
	switch n := node.(type) {
	case *parse.ListNode:
		for i := 0; n != nil && i < len(n.Nodes); i++ {
			c.typeOf(n.Nodes[i], dot)
		}
	case *parse.ActionNode:
		c.typeOf(n.Pipe, dot)
	case *parse.IfNode:
		c.typeOf(n.Pipe, dot)
		c.typeOf(n.List, dot)
		c.typeOf(n.ElseList, dot)
	case *parse.WithNode:
		c.typeOf(n.List, c.typeOf(n.Pipe, dot))
		c.typeOf(n.ElseList, dot)
	case *parse.RangeNode:
		element := c.typeOf(n.Pipe, dot).Elem()
		c.declare(n.Pipe, element)
		c.typeOf(n.List, element)
		c.typeOf(n.ElseList, dot)
	case *parse.PipeNode:
		for _, command := range n.Cmds {
			result = c.typeOf(command, dot)
		}
		c.declare(n, result)
	case *parse.CommandNode:
		for _, arg := range n.Args[1:] {
			c.typeOf(arg, dot)
		}
		switch n.Args[0].String() {
		case "report":
			checkReport(c.T, c.checked, strings.Trim(n.Args[1].String(), `"`), c.typeOf(n.Args[2], dot))
		case "lines":
			return reflect.TypeFor[[]string]()
		}
		return c.typeOf(n.Args[0], dot)
	case *parse.DotNode:
		return dot
	case *parse.FieldNode:
		return c.follow(dot, n.Ident)
	case *parse.VariableNode:
		return c.follow(c.variables[n.Ident[0]], n.Ident[1:])
	case *parse.ChainNode:
		return c.follow(c.typeOf(n.Node, dot), n.Field)
	}
	return result
}

func (c reportChecker) declare(pipe *parse.PipeNode, value reflect.Type) {
	if n := len(pipe.Decl); n > 0 {
		c.variables[pipe.Decl[n-1].Ident[0]] = value
	}
}

func (c reportChecker) follow(from reflect.Type, names []string) reflect.Type {
	for _, name := range names {
		if method, ok := from.MethodByName(name); ok {
			from = method.Type.Out(0)
			continue
		}
		if from.Kind() == reflect.Pointer {
			from = from.Elem()
		}
		var field reflect.StructField
		if from.Kind() == reflect.Struct {
			field, _ = from.FieldByName(name)
		}
		if field.Type == nil || !field.IsExported() {
			c.Fatalf("reports/%s.txt names %s, which %s does not have", c.name, name, from)
		}
		from = field.Type
	}
	return from
}
