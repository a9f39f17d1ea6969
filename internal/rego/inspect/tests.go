// Package inspect looks into a bundle for its author: it runs the Rego tests with their coverage, traces a decision,
// and compares two versions of a file. No decision depends on it.
package inspect

import (
	"cmp"
	"context"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/cover"
	"github.com/open-policy-agent/opa/v1/storage/inmem"
	"github.com/open-policy-agent/opa/v1/tester"
	"github.com/open-policy-agent/opa/v1/topdown"

	"github.com/writ-engine/writ/internal/rego/load"
)

const testDeadline = 30 * time.Second

// A TestResult is what came of one Rego test, or of one case in a table.
type TestResult struct {
	Name    string `json:"name"` // such as data.writ.rules.mine_test.test_cap, and then /CASE
	File    string `json:"file"`
	Line    int    `json:"line"`
	Outcome string `json:"outcome"`          // pass, fail, skip or error
	Detail  string `json:"detail,omitempty"` // the error or the expression that failed, and what it printed
}

// Coverage says which lines of one file the tests reached.
type Coverage struct {
	File    string `json:"file"`
	Covered int    `json:"covered"`
	Missed  []int  `json:"missed"`
}

// Test runs the Rego tests whose names match the regular expression run, as `opa test --coverage` does, except that
// they can reach no host. Unless all is set, it leaves out Writ's own tests, and covers only the user's rules. The
// results are in the order of the files. An error means that no test could run.
func Test(ctx context.Context, fsys fs.FS, run string, all bool) ([]TestResult, []Coverage, error) {
	shipped := func(name string) bool { return !all && strings.HasPrefix(name, load.Base+"/") }
	modules, data, err := load.ReadWithTests(fsys, func(name, text string) bool {
		return shipped(name) && strings.Contains(text, "\ntest_")
	})
	if err != nil {
		return nil, nil, err
	}
	reached := cover.New()
	ran, err := runTests(ctx, modules, data, run, reached)
	if err != nil {
		return nil, nil, err
	}
	var results []TestResult
	var failed []string
	for _, r := range ran {
		if results = append(results, cases(r)...); r.Fail {
			name, _, _ := strings.Cut(r.Package+"."+r.Name, "#")
			failed = append(failed, regexp.QuoteMeta(name))
		}
	}
	if len(failed) > 0 { // a trace is slow, and the compiler's help with it would change the coverage
		traced, _ := runTests(ctx, modules, data, strings.Join(failed, "|"), nil) // the results stand without it
		for _, r := range traced {
			for _, again := range cases(r) {
				i := slices.IndexFunc(results, func(first TestResult) bool { return first.Name == again.Name })
				if i >= 0 && results[i].Outcome == "fail" && again.Outcome == "fail" {
					results[i].Detail = again.Detail
				}
			}
		}
	}
	slices.SortFunc(results, func(a, b TestResult) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Name, b.Name))
	})
	return results, slices.DeleteFunc(coverage(reached.Report(modules)), func(c Coverage) bool {
		return shipped(c.File) || !all && strings.HasSuffix(c.File, "_test.rego")
	}), ctx.Err()
}

// runTests measures coverage if it is given where to, and otherwise traces.
func runTests(
	ctx context.Context, modules map[string]*ast.Module, data map[string]any, run string, reached *cover.Cover,
) (results []*tester.Result, err error) {
	compiler := ast.NewCompiler().WithCapabilities(load.Offline()).WithEnablePrintStatements(true).
		WithUseTypeCheckAnnotations(true).WithRewriteTestRules(reached == nil)
	runner := tester.NewRunner().SetCompiler(compiler).SetStore(inmem.NewFromObject(data)).SetModules(modules).
		CapturePrintOutput(true).SetTimeout(testDeadline).Filter(run).SetCoverageRuns(nil)
	if reached == nil {
		runner.EnableTracing(true)
	} else {
		runner.SetCoverageQueryTracer(reached)
	}
	ch, err := runner.RunTests(ctx, nil)
	if compiler.Failed() {
		return nil, load.FirstError(compiler)
	} else if err != nil {
		return nil, err
	}
	for r := range ch {
		results = append(results, r)
	}
	return results, nil
}

// cases counts as `opa test` does: a table is as many tests as it has cases.
func cases(r *tester.Result) (all []TestResult) {
	whole := TestResult{Name: r.Package + "." + r.Name, File: r.Location.File, Line: r.Location.Row}
	one := func(name []string, fail bool, trace []*topdown.Event) TestResult {
		t := whole
		t.Name, t.Outcome = strings.Join(append([]string{t.Name}, name...), "/"), "pass"
		if fail {
			t.Outcome, t.Detail = "fail", strings.TrimSpace(lastFailure(trace)+string(r.Output))
		}
		return t
	}
	switch {
	case r.Skip:
		whole.Outcome = "skip"
		return []TestResult{whole}
	case r.Error != nil:
		whole.Outcome, whole.Detail = "error", strings.TrimSpace(r.Error.Error()+"\n"+string(r.Output))
		return []TestResult{whole}
	case len(r.SubResults) == 0:
		return []TestResult{one(nil, r.Fail, r.Trace)}
	}
	for name, sub := range r.SubResults.Iter {
		if len(sub.SubResults) == 0 {
			all = append(all, one(name, sub.Fail, sub.Trace))
		}
	}
	return all
}

// lastFailure draws the last expression that failed, with the values in it.
func lastFailure(trace []*topdown.Event) string {
	for _, e := range slices.Backward(trace) {
		expr, ok := e.Node.(*ast.Expr)
		if !ok || e.Op != topdown.FailOp || e.Location == nil || e.QueryID == 0 || expr.IsEvery() {
			continue
		}
		var drawn strings.Builder
		if topdown.PrettyEvent(&drawn, e, topdown.PrettyEventOpts{PrettyVars: true}) != nil {
			return ""
		}
		place := load.Finding{File: e.Location.File, Line: e.Location.Row, Message: "this does not hold:"}
		return place.String() + "\n" + strings.TrimRight(drawn.String(), "\n") + "\n"
	}
	return ""
}

func coverage(report cover.Report) (files []Coverage) {
	for _, name := range slices.Sorted(maps.Keys(report.Files)) {
		file := Coverage{File: name, Covered: report.Files[name].CoveredLines, Missed: []int{}}
		for _, missed := range report.Files[name].NotCovered {
			for row := missed.Start.Row; row <= missed.End.Row; row++ {
				file.Missed = append(file.Missed, row)
			}
		}
		slices.Sort(file.Missed)
		file.Missed = slices.Compact(file.Missed)
		files = append(files, file)
	}
	return files
}
