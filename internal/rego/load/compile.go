package load

import (
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/types"

	"github.com/writ-engine/writ/internal/spelling"
	"github.com/writ-engine/writ/policies"
)

// A Program is a bundle that is ready to be evaluated.
type Program struct {
	Compiler *ast.Compiler
	Data     map[string]any
	People   map[string][]string // the roles of each, by the name in lower case
}

// Compile compiles the rules against the schema of the input, without the built-ins that a replay could not repeat. It
// refuses only what cannot be evaluated, so that a bundle that was once in force always compiles.
func Compile(files map[string]string) (Program, error) { return compile(files, false) }

// CompileChecked is [Compile] for a bundle that is to come into force. It also refuses each error that [Check] finds in
// the rules and the settings, and returns the first.
func CompileChecked(files map[string]string) (Program, error) { return compile(files, true) }

func compile(files map[string]string, checked bool) (Program, error) {
	s := newSource(files, sharedRules)
	if len(s.broken) > 0 {
		return Program{}, s.broken[:1]
	}
	// A hook loads the bundle for each call, so the checks run beside the compiler.
	var mistakes []Finding
	var checking sync.WaitGroup
	checking.Go(func() {
		if !checked || len(s.faults) > 0 {
			return
		}
		s.faults = s.settings.faults()
		mistakes = slices.DeleteFunc(append(s.lint(shipped(files)...), s.unmerged...), func(f Finding) bool {
			return f.Warning
		})
	})
	compiler, err := s.compiled()
	checking.Wait()
	switch {
	case err != nil:
	case len(s.faults) > 0:
		err = errors.New(s.faults[0].String())
	case checked:
		if faults := checkRules(compiler, s.data); len(faults) > 0 {
			err = faults[:1]
		} else if len(mistakes) > 0 {
			err = errors.New(slices.MinFunc(mistakes, Finding.compare).String())
		}
	}
	return Program{compiler, s.data, s.settings.people()}, err
}

// shipped returns the files that are this binary's own default rules, which its tests have checked. If one of those was
// changed, it returns none, since the others depend on it.
func shipped(files map[string]string) (names []string) {
	for name, text := range files {
		original, err := fs.ReadFile(policies.FS(), name)
		if err != nil || isData(name) {
			continue
		} else if string(original) != text {
			return nil
		}
		names = append(names, name)
	}
	return names
}

// Offline is what a test may use: every built-in, and no host.
func Offline() *ast.Capabilities {
	capabilities := ast.CapabilitiesForThisVersion()
	capabilities.AllowNet = []string{}
	return capabilities
}

// withOwnTypes copies each built-in whose type has an object in it. OPA's type checker writes to such a type when it
// merges a rule's values, so a compiler must not share one with any other.
func withOwnTypes(capabilities *ast.Capabilities) *ast.Capabilities {
	for i, shared := range capabilities.Builtins {
		if shared.Decl == nil || !strings.Contains(shared.Decl.String(), "object") {
			continue
		}
		own := *shared
		own.Decl = new(types.Function)
		if data, err := json.Marshal(shared.Decl); err == nil && json.Unmarshal(data, own.Decl) == nil {
			capabilities.Builtins[i] = &own
		}
	}
	return capabilities
}

// replayable is what a rule may use.
func replayable() *ast.Capabilities {
	capabilities := Offline()
	capabilities.Builtins = slices.DeleteFunc(capabilities.Builtins, func(b *ast.Builtin) bool {
		// The certificate checks are not marked, but compare with the clock.
		return b.Nondeterministic || strings.HasPrefix(b.Name, "crypto.x509.parse_and_verify")
	})
	return capabilities
}

// typedCompiler knows the schema of the input.
func typedCompiler() (*ast.Compiler, error) {
	var input any
	err := readSchema("input", &input)
	schemas := ast.NewSchemaSet()
	schemas.Put(ast.SchemaRootRef, input)
	return ast.NewCompiler().WithCapabilities(withOwnTypes(replayable())).WithSchemas(schemas), err
}

// advise returns the compiler's errors, with the likely spelling or the way out.
func advise(compiler *ast.Compiler) ast.Errors {
	for _, e := range compiler.Errors {
		if detail, ok := e.Details.(*ast.RefErrInvalidDetail); ok && detail.Pos < len(detail.Ref) {
			var fields []string
			for _, field := range detail.OneOf {
				fields = append(fields, text(ast.NewTerm(field)))
			}
			e.Message += spelling.Hint(text(detail.Ref[detail.Pos]), fields)
		}
		name, undefined := strings.CutPrefix(e.Message, "undefined function ")
		if undefined && ast.BuiltinMap[name] != nil {
			e.Message += ": a rule cannot read the clock, the network or chance; the time is input.now"
		} else if undefined {
			e.Message += spelling.Hint(name, names(compiler, e.Location))
		}
		if name, ok := strings.CutSuffix(strings.TrimPrefix(e.Message, "var "), " is unsafe"); ok {
			e.Message += spelling.Hint(name, names(compiler, e.Location))
		}
	}
	return compiler.Errors
}

// names returns what a file can refer to: the built-ins, each rule by its path, and its own package's by their names.
func names(compiler *ast.Compiler, at *ast.Location) []string {
	known := append(slices.Collect(maps.Keys(ast.BuiltinMap)), "input", "data")
	for _, module := range compiler.Modules {
		for _, rule := range module.Rules {
			known = append(known, rule.Ref().String())
			if at != nil && compiler.Modules[at.File] != nil && compiler.Modules[at.File].Package.Equal(module.Package) {
				known = append(known, ruleName(rule))
			}
		}
	}
	return known
}

func ruleName(rule *ast.Rule) string { return rule.Head.Ref()[0].String() }

// readSchema reads the binary's own schema, not the bundle's copy.
func readSchema(name string, into any) error {
	source, err := fs.ReadFile(policies.FS(), Base+"/schemas/"+name+"/schema.json")
	if err != nil {
		return err
	}
	return json.Unmarshal(source, into)
}
