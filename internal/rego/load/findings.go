package load

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
)

const maxStrays = 10 // files that would not be loaded; a folder with more is hardly a bundle

// A Finding is a mistake in a bundle or, as a warning, something that may be one.
type Finding struct {
	File    string `json:"file"` // within the bundle; empty if it is about the whole
	Line    int    `json:"line"` // 0 if it is about the whole file
	Message string `json:"message"`
	Warning bool   `json:"warning"`
}

// String returns the place and the message.
func (f Finding) String() string {
	switch {
	case f.File == "":
		return f.Message
	case f.Line == 0:
		return f.File + ": " + f.Message
	}
	return fmt.Sprintf("%s:%d: %s", f.File, f.Line, f.Message)
}

func (f Finding) compare(g Finding) int {
	return cmp.Or(cmp.Compare(f.File, g.File), cmp.Compare(f.Line, g.Line), cmp.Compare(f.Message, g.Message))
}

// Check returns all that is wrong with the bundle at the root of fsys and with its tests, by file and line. Loading
// refuses each error but those in tests. It does not find a missing query or a faulty .manifest.
func Check(fsys fs.FS) []Finding {
	files, found := readAll(fsys)
	if len(files) == 0 {
		return found
	}
	b := newSource(files, func(files map[string]string) *ruleSource { return newRuleSource(files, Offline()) })
	modules, broken, data, s := b.modules, b.broken, b.data, b.settings
	found = slices.Concat(found, b.faults, s.faults(), b.unmerged, findings(broken))
	linted := b.lint()
	if slices.ContainsFunc(broken, func(e *ast.Error) bool { return e.Location == nil || !isTest(e.Location.File) }) {
		// The compiler, the tests and the warnings would blame whatever depends on the file that does not parse.
		sure := slices.DeleteFunc(linted, func(f Finding) bool { return f.Warning || isTest(f.File) })
		found = slices.Concat(found, sure, s.doubts(nil))
	} else {
		found = append(found, linted...)
		// The compiler and Load's checks say some of the same in other words.
		for _, stage := range compileAll(modules, data) {
			earlier := slices.Clone(found)
			found = append(found, slices.DeleteFunc(stage, func(f Finding) bool {
				return slices.ContainsFunc(earlier, func(e Finding) bool { return sameLine(e, f) && !e.Warning })
			})...)
		}
	}
	slices.SortFunc(found, Finding.compare)
	return slices.Compact(found)
}

func sameLine(a, b Finding) bool { return a.File == b.File && a.Line == b.Line }

// compileAll returns what each way of compiling finds. The compiler stops at the first of its stages that fails, so
// each way gets further with some bundles than the others do.
func compileAll(modules map[string]*ast.Module, data map[string]any) (stages [][]Finding) {
	rules := maps.Clone(modules)
	maps.DeleteFunc(rules, func(name string, _ *ast.Module) bool { return isTest(name) })
	untyped := ast.NewCompiler().WithCapabilities(Offline()).WithOnlyStagesUpTo(ast.StageRewriteDynamicTerms)
	if untyped.Compile(rules); untyped.Graph != nil {
		stages = append(stages, findings(checkRules(untyped, data)))
	}
	if typed, err := typedCompiler(); err == nil {
		typed.SetErrorLimit(0).Compile(rules)
		stages = append(stages, findings(advise(typed)))
	}
	tests := ast.NewCompiler().WithCapabilities(Offline()).SetErrorLimit(0)
	tests.Compile(modules)
	return append(stages, findings(advise(tests)))
}

func findings(faults ast.Errors) (found []Finding) {
	for _, e := range faults {
		f := Finding{Message: e.Message}
		if e.Location != nil {
			f.File, f.Line = e.Location.File, e.Location.Row
		}
		switch detail := e.Details.(type) {
		case *ast.UnificationErrDetail, *ast.ArgErrDetail:
			f.Message += ": " + strings.Join(strings.Fields(strings.Join(detail.Lines(), ", ")), " ")
		}
		found = append(found, f)
	}
	return found
}

func isTest(name string) bool { return strings.HasSuffix(name, "_test.rego") }

// ReadWithTests returns a bundle's rules and tests, less those to skip, and its data as the stock opa reads it.
func ReadWithTests(
	fsys fs.FS, skip func(name, text string) bool,
) (modules map[string]*ast.Module, data map[string]any, err error) {
	files, faults := readAll(fsys)
	maps.DeleteFunc(files, skip)
	data, _, dataFaults := readData(files)
	modules, broken := parse(files, Offline())
	if faults = slices.Concat(faults, dataFaults, findings(broken)); len(faults) > 0 {
		return nil, nil, errors.New(faults[0].String())
	}
	return modules, data, nil
}

// FirstError returns why a compiler failed, with the way out.
func FirstError(compiler *ast.Compiler) error {
	return errors.New(findings(advise(compiler))[0].String())
}

// readAll returns the bundle's files with its tests, and a finding for each file that Load refuses to read.
func readAll(fsys fs.FS) (files map[string]string, found []Finding) {
	files, err := read(fsys, true, func(f Finding) error {
		if len(found) == maxStrays {
			return errors.New("there are more such files: name the bundle's folder, such as policies")
		}
		found = append(found, f)
		return nil
	})
	if err != nil {
		return nil, append(found, Finding{Message: err.Error()})
	}
	return files, found
}
