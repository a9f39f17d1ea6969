package load

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
)

// A bundleSource is a bundle as far as it could be read, with its layers merged.
type bundleSource struct {
	*ruleSource
	data     map[string]any
	settings *settings
	faults   []Finding // of the data files
}

// A ruleSource is the part of a bundle that does not depend on its data. It is only read once it is made.
type ruleSource struct {
	modules  map[string]*ast.Module // with their names resolved, if that succeeded
	resolved *ast.Compiler          // its modules are otherwise as they were written
	merger   *ast.Module

	broken   ast.Errors // the first fault of each file that does not parse
	unmerged []Finding  // the rules that read one layer alone

	compiled   func() (*ast.Compiler, error) // against the schema of the input, when it is first asked for
	recompiled func() (*ast.Compiler, error) // the same, for rules that are known to pass the compiler's checks
}

func newSource(files map[string]string, readRules func(map[string]string) *ruleSource) *bundleSource {
	s := new(bundleSource)
	var reading sync.WaitGroup
	reading.Go(func() { s.data, s.settings, s.faults = readData(files) })
	s.ruleSource = readRules(files)
	reading.Wait()
	if faults := s.settings.merge(s.merger, s.data); len(s.faults) == 0 { // else they would only follow from those
		s.faults = faults
	}
	return s
}

func newRuleSource(files map[string]string, with *ast.Capabilities) *ruleSource {
	s := new(ruleSource)
	s.modules, s.broken = parse(files, with)
	s.merger = takeMerger(s.modules)
	s.resolved = ast.NewCompiler().WithCapabilities(Offline()).WithOnlyStagesUpTo(ast.StageSetRuleTree)
	s.resolved.Compile(s.modules)
	if !s.resolved.Failed() { // or else the whole compilation fails too, with better advice
		s.modules = s.resolved.Modules
	}
	if s.merger != nil {
		s.unmerged = readMerged(s.modules)
	}
	s.compiled = sync.OnceValues(func() (*ast.Compiler, error) {
		compiler, err := typedCompiler()
		if err != nil {
			return nil, err
		} else if compiler.Compile(withMessageDefaults(s)); compiler.Failed() {
			return nil, advise(compiler)
		}
		return compiler, nil
	})
	s.recompiled = sync.OnceValues(s.recompile)
	return s
}

// Compiling is most of a load, and the same rules are loaded again for each change of the settings and for each
// scenario. So the last few are kept, by the digest of their text.
var (
	recentRules   = map[[sha256.Size]byte]func() *ruleSource{}
	recentRulesMu sync.Mutex
)

const maxRecentRules = 8

func sharedRules(files map[string]string) *ruleSource {
	rules := maps.Clone(files)
	maps.DeleteFunc(rules, func(name, _ string) bool { return isData(name) })
	digest := sha256.Sum256(fmt.Appendf(nil, "%q", rules))
	recentRulesMu.Lock()
	read := recentRules[digest]
	if read == nil {
		if len(recentRules) == maxRecentRules {
			clear(recentRules)
		}
		read = sync.OnceValue(func() *ruleSource { return newRuleSource(rules, replayable()) })
		recentRules[digest] = read
	}
	recentRulesMu.Unlock()
	return read()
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
