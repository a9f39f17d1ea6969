package load

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/rego"
	"github.com/open-policy-agent/opa/v1/storage/inmem"
	"go.yaml.in/yaml/v3"
)

// In a layered bundle, the rule data.writ.settings lays the user's settings over the defaults, and all other rules read
// that. It reads no input, so the loader evaluates it once and puts its value at data.settings. From there on, such a
// bundle is like a full copy, which has all its settings in one file.

// The folder of Writ's own part of a bundle, and the files of the two layers.
const (
	Base         = "base"
	DefaultsFile = Base + "/settings/data.yaml"
	SettingsFile = "settings/data.yaml"
)

var (
	settingsRoot = ast.MustParseRef("data.settings")
	mergedRoot   = ast.MustParseRef("data.writ.settings")
)

// takeMerger removes the module that merges the layers, and returns it. A full copy has none.
func takeMerger(modules map[string]*ast.Module) *ast.Module {
	for name, module := range modules {
		if len(module.Rules) > 0 && module.Rules[0].Ref().Equal(mergedRoot) {
			delete(modules, name)
			return module
		}
	}
	return nil
}

func merge(merger *ast.Module, data map[string]any) (any, error) {
	layers := map[string]any{Base: map[string]any{"settings": field(data[Base], "settings")}, "settings": data["settings"]}
	results, err := rego.New(rego.Query(mergedRoot.String()), rego.ParsedModule(merger), rego.Capabilities(replayable()),
		rego.Store(inmem.NewFromObject(layers))).Eval(context.Background())
	if err == nil && len(results) != 1 {
		err = errors.New("the settings cannot be laid over those in " + DefaultsFile + ": each must be a map of keys")
	}
	if err != nil {
		return nil, err
	}
	return results[0].Expressions[0].Value, nil
}

// readMerged turns each reference to the merged settings into one to data.settings. A rule that reads data.settings
// itself would get the user's layer alone under the stock opa, and so is a mistake. Only custom has no defaults.
func readMerged(modules map[string]*ast.Module) (found []Finding) {
	for name, module := range modules {
		ast.WalkTerms(module, func(term *ast.Term) bool {
			ref, _ := term.Value.(ast.Ref)
			if ref.HasPrefix(mergedRoot) {
				term.Value = settingsRoot.Concat(ref[len(mergedRoot):])
			} else if ref.HasPrefix(settingsRoot) && !isTest(name) && (len(ref) == 2 || text(ref[2]) != "custom") {
				found = append(found, Finding{File: name, Line: term.Location.Row, Message: fmt.Sprintf(
					"%s lacks the defaults: write %s", written(ref), written(mergedRoot.Concat(ref[2:])))})
			}
			return false
		})
	}
	return found
}

// emptyKeys finds the keys that have no value. YAML reads those as null, which would remove a default in silence.
func emptyKeys(node *yaml.Node) (found []Finding) {
	for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
		switch key, value := node.Content[i], node.Content[i+1]; {
		case key.Value == "custom":
		case value.Tag == "!!null" && value.Value == "":
			found = append(found, Finding{File: SettingsFile, Line: key.Line, Message: key.Value +
				" has no value: give it one, or take the key out. To remove its default, write null"})
		default:
			found = append(found, emptyKeys(value)...)
		}
	}
	return found
}

// Settings returns the settings of a bundle as its rules read them, in YAML.
func Settings(files map[string]string) ([]byte, error) {
	part := maps.Clone(files)
	maps.DeleteFunc(part, func(name, _ string) bool { return !isData(name) && !strings.HasSuffix(name, "settings.rego") })
	s := newSource(part, sharedRules)
	if len(s.faults) > 0 {
		return nil, errors.New(s.faults[0].String())
	}
	return s.settings.yaml, nil
}

// WithSettings returns a copy of a bundle's files in which changes, in YAML, are merged into the settings key by key,
// also within a limit or a tool. It is for tests and scenarios.
func WithSettings(files map[string]string, changes ...map[string]any) (map[string]string, error) {
	var settings map[string]any
	text, err := Settings(files)
	if err := errors.Join(err, yaml.Unmarshal(text, &settings)); err != nil {
		return nil, err
	}
	for _, change := range changes {
		settings = MergeDeep(settings, change)
	}
	defaults, err := takeDefaultLimits(settings, files[DefaultsFile])
	if err != nil {
		return nil, err
	}
	if text, err = yaml.Marshal(settings); err != nil {
		return nil, err
	}
	files = maps.Clone(files)
	maps.DeleteFunc(files, func(name, _ string) bool {
		return isData(name) && (strings.HasPrefix(name, "settings/") || strings.HasPrefix(name, Base+"/"))
	})
	files[SettingsFile], files[DefaultsFile] = string(text), string(defaults)
	return files, nil
}

// takeDefaultLimits removes the limits that are as the defaults have them, and returns defaults with only those. A
// default may name an agent that the project lacks, which would be a mistake in the user's own layer.
func takeDefaultLimits(settings map[string]any, defaults string) ([]byte, error) {
	var standard struct{ Limits map[string]any }
	if err := yaml.Unmarshal([]byte(defaults), &standard); err != nil {
		return nil, err
	}
	limits, _ := settings["limits"].(map[string]any)
	maps.DeleteFunc(standard.Limits, func(name string, limit any) bool { return !reflect.DeepEqual(limit, limits[name]) })
	maps.DeleteFunc(limits, func(name string, _ any) bool { return standard.Limits[name] != nil })
	return yaml.Marshal(standard)
}

// MergeDeep returns a copy of base with over merged into it, key by key.
func MergeDeep(base, over map[string]any) map[string]any {
	merged := map[string]any{}
	maps.Copy(merged, base)
	for key, value := range over {
		if above, isMap := value.(map[string]any); isMap {
			below, _ := base[key].(map[string]any)
			value = MergeDeep(below, above)
		}
		merged[key] = value
	}
	return merged
}
