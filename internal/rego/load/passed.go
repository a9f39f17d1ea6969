package load

import (
	"errors"

	"github.com/open-policy-agent/opa/v1/ast"
)

// CompilePassed returns what [CompileChecked] does, sooner. It is only for files that [CompileChecked] has accepted in
// this very build, and repeats no check.
func CompilePassed(files map[string]string) (Program, error) {
	s := newSource(files, func(files map[string]string) *ruleSource {
		rules := sharedRules(files)
		go func() { _, _ = rules.recompiled() }() // while the settings are read and merged
		return rules
	})
	if len(s.broken) > 0 {
		return Program{}, s.broken[:1]
	} else if len(s.faults) > 0 {
		return Program{}, errors.New(s.faults[0].String())
	}
	compiler, err := s.recompiled()
	return Program{compiler, s.data, s.settings.people()}, err
}

// These stages of the compiler change no rule.
var checkingStages = []ast.StageID{
	ast.StageCheckVoidCalls, ast.StageCheckRuleConflicts, ast.StageCheckUndefinedFuncs, ast.StageCheckSafetyRuleHeads,
	ast.StageCheckRecursion, ast.StageCheckTypes, ast.StageCheckUnsafeBuiltins, ast.StageCheckDeprecatedBuiltins,
	ast.StageBuildRequiredCapabilities,
}

func (s *ruleSource) recompile() (*ast.Compiler, error) {
	if needsTypes(s.modules) {
		return s.compiled()
	}
	compiler := ast.NewCompiler().WithCapabilities(replayable()).WithSkipStages(checkingStages...)
	if compiler.Compile(withMessageDefaults(s)); compiler.Failed() {
		return nil, compiler.Errors
	}
	return compiler, nil
}

// needsTypes reports whether a rule may replace a function by `with`. The evaluator knows a function by its type.
func needsTypes(modules map[string]*ast.Module) (needs bool) {
	for _, module := range modules {
		ast.WalkWiths(module, func(w *ast.With) bool {
			target, _ := w.Target.Value.(ast.Ref)
			needs = needs || !target.HasPrefix(ast.InputRootRef)
			return needs
		})
	}
	return needs
}
