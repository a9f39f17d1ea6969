package load

import (
	"encoding/json"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/util"
	"go.yaml.in/yaml/v3"

	"github.com/writ-engine/writ/internal/schema"
)

// SettingsFile is where a bundle has its user's settings.
const SettingsFile = "settings/data.yaml"

var settingsRoot = ast.MustParseRef("data.settings")

func isData(name string) bool {
	return slices.Contains([]string{"data.yaml", "data.yml", "data.json"}, path.Base(name))
}

// settings is the settings file, as far as it could be read.
type settings struct {
	file  string // empty if there is none
	doc   *yaml.Node
	value any

	Agents map[string]struct {
		Kinds, Origins, Links []string
		Unlisted              string
		MustEarn              *bool `yaml:"must_earn"`
	}
	Limits map[string]struct {
		Kinds, Agents []string
		Sum, Unless   string
	}
	Autonomy struct {
		MustEarn *bool `yaml:"must_earn"`
		Earn     map[string]struct{ Approvals, Actions *int }
	}
	Contacts struct{ Allow []string }
	Mail     struct {
		FreeBusy struct{ Tell []string } `yaml:"free_busy"`
	}
	Patterns struct {
		Keywords, Words, Injections []string
		Credentials                 map[string]struct{}
	}
}

// readData puts each data file under the path of its folder, as OPA does.
func readData(files map[string]string) (root map[string]any, s *settings, faults []Finding) {
	root, s = map[string]any{}, &settings{}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if !isData(name) {
			continue
		}
		folders := strings.Split(path.Dir(name), "/")
		if folders[0] == "." || folders[0] == "writ" || (folders[0] == "settings" && len(folders) > 1) {
			const advice = "settings belong in settings/data.yaml, and other data in a folder of its own"
			faults = append(faults, Finding{File: name, Message: advice})
			continue
		}
		// OPA's reader gives the values that `opa test` sees; this one knows lines and refuses duplicate keys.
		var value any
		doc, err := schema.ReadYAML(files[name])
		if err == nil {
			err = util.Unmarshal([]byte(files[name]), &value)
		}
		if err == nil {
			err = mount(root, folders, value)
		}
		if err != nil {
			line, message := schema.SplitLine(err)
			faults = append(faults, Finding{File: name, Line: line, Message: message})
			_ = mount(root, folders, map[string]any{}) // so that the rules that read it are not blamed as well
		} else if folders[0] == "settings" {
			_ = doc.Decode(s) // a value of the wrong type is left out, and the schema reports it
			s.file, s.doc, s.value = name, doc, value
			foldPatterns(value)
		}
	}
	return root, s, faults
}

func mount(parent map[string]any, folders []string, value any) error {
	for _, folder := range folders[:len(folders)-1] {
		if parent[folder] == nil {
			parent[folder] = map[string]any{}
		}
		var ok bool
		if parent, ok = parent[folder].(map[string]any); !ok {
			return errors.New("another data file defines the same path")
		}
	}
	if _, taken := parent[folders[len(folders)-1]]; taken {
		return errors.New("another data file defines the same path")
	}
	parent[folders[len(folders)-1]] = value
	return nil
}

// faults returns all for which Load refuses the settings.
func (s *settings) faults() (found []Finding) {
	if s.file == "" {
		return nil
	}
	compiled, err := settingsSchema()
	if err != nil {
		return []Finding{{File: s.file, Message: err.Error()}}
	}
	for _, fault := range compiled.Faults(s.value) {
		found = append(found, s.at(fault.Message, fault.Place...))
	}
	return slices.Concat(found, s.strayCharacters(found), s.idleLimits(), s.idleAnchors())
}

// at makes a finding about one setting.
func (s *settings) at(message string, place ...string) Finding {
	name := strings.Join(append([]string{"settings"}, place...), ".")
	return Finding{File: s.file, Line: schema.Line(s.doc, place...), Message: name + ": " + message}
}

func settingsSchema() (schema.Schema, error) {
	var source json.RawMessage
	if err := readSchema("settings", &source); err != nil {
		return schema.Schema{}, err
	}
	return schema.Compile(string(source), formats)
}
