package load

import (
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
)

// A bundleSource is a bundle as far as it could be read, with its layers merged.
type bundleSource struct {
	modules  map[string]*ast.Module // with their names resolved, if that succeeded
	resolved *ast.Compiler          // its modules are otherwise as they were written
	data     map[string]any
	settings *settings

	broken   ast.Errors // the first fault of each file that does not parse
	faults   []Finding  // of the data files
	unmerged []Finding  // the rules that read one layer alone
}

func newSource(files map[string]string, with *ast.Capabilities) *bundleSource {
	s := new(bundleSource)
	var reading sync.WaitGroup
	reading.Go(func() { s.data, s.settings, s.faults = readData(files) })
	s.modules, s.broken = parse(files, with)
	merger := takeMerger(s.modules)
	reading.Wait()
	reading.Go(func() {
		if faults := s.settings.merge(merger, s.data); len(s.faults) == 0 { // else they would only follow from those
			s.faults = faults
		}
	})
	defer reading.Wait()

	s.resolved = ast.NewCompiler().WithCapabilities(Offline()).WithOnlyStagesUpTo(ast.StageSetRuleTree)
	s.resolved.Compile(s.modules)
	if !s.resolved.Failed() { // or else the whole compilation fails too, with better advice
		s.modules = s.resolved.Modules
	}
	if merger != nil {
		s.unmerged = readMerged(s.modules)
	}
	return s
}

// parse returns the modules that parse, and the first fault of each of the others.
func parse(files map[string]string, with *ast.Capabilities) (modules map[string]*ast.Module, faults ast.Errors) {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(files)), isData)
	parsed, errs := make([]*ast.Module, len(names)), make([]error, len(names))
	var parsers sync.WaitGroup
	for i, name := range names {
		parsers.Go(func() {
			parsed[i], errs[i] = ast.ParseModuleWithOpts(name, files[name],
				ast.ParserOptions{ProcessAnnotation: true, Capabilities: with})
		})
	}
	parsers.Wait()
	modules = map[string]*ast.Module{}
	for i, name := range names {
		module, err := parsed[i], errs[i]
		if list, ok := errors.AsType[ast.Errors](err); ok && len(list) > 0 {
			faults = append(faults, list[0])
		} else if err != nil {
			faults = append(faults, ast.NewError(ast.ParseErr, &ast.Location{File: name, Row: 1}, "%v", err))
		} else {
			modules[name] = module
		}
	}
	return modules, faults
}
