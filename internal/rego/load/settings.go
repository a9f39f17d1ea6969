package load

import (
	"encoding/json"
	"errors"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/util"
	"go.yaml.in/yaml/v3"

	"github.com/writ-engine/writ/internal/schema"
)

func isData(name string) bool {
	return slices.Contains([]string{"data.yaml", "data.yml", "data.json"}, path.Base(name))
}

// settings are a bundle's, as far as they could be read.
type settings struct {
	file     string     // the user's; empty if there is none
	doc      *yaml.Node // of that file
	defaults *yaml.Node // of the defaults' file, if the bundle has one
	value    any        // as rules read them
	yaml     []byte     // the same, before the patterns were folded

	Agents map[string]struct {
		Kinds, Origins, Links []string
		Routes                []string
		Unlisted              string
		MustEarn              *bool `json:"must_earn"`
		Owner                 string
		Enforcement           map[string]string
		PersonalData          *struct{} `json:"personal_data"`
	}
	Enforcement map[string]string
	People      map[string]struct{ Roles []string }

	Routes map[string]json.RawMessage
	Limits map[string]struct {
		Kinds, Agents []string
		Sum, Unless   string
	}
	Autonomy struct {
		MustEarn *bool `json:"must_earn"`
		Earn     map[string]struct{ Approvals, Actions *int }
	}
	Contacts struct{ Allow []string }
	Mail     struct {
		FreeBusy struct{ Tell []string } `json:"free_busy"`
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
			s.file, s.doc, s.value = name, doc, value
		} else if name == DefaultsFile {
			s.defaults = doc
		} else if name == Base+"/data.json" && field(value, "settings") != nil { // as `opa build` writes them
			s.defaults = new(yaml.Node)
			_ = s.defaults.Encode(field(value, "settings")) // it came from JSON
		}
	}
	return root, s, faults
}

// merge lays the user's settings over the defaults if the bundle has layers, and puts the result in data.
func (s *settings) merge(merger *ast.Module, data map[string]any) (faults []Finding) {
	if merger != nil && s.value == nil {
		return []Finding{{File: SettingsFile, Line: 1, Message: "there are no settings, so no agent is granted anything: " +
			"restore this file, or copy it from a project that `writ init` makes"}}
	} else if merger != nil {
		faults = emptyKeys(s.doc.Content[0])
		merged, err := merge(merger, data)
		if err != nil {
			return append(faults, Finding{File: SettingsFile, Message: err.Error()})
		}
		s.value, data["settings"] = merged, merged
	}
	s.yaml, _ = json.Marshal(s.value) // JSON is YAML, and this came from JSON
	_ = json.Unmarshal(s.yaml, s)     // a value of the wrong type is left out, and the schema reports it
	foldPatterns(s.value)
	return faults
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
	// What is missing counts only once all else is sound, since it may be misspelt.
	for _, name := range []string{"settings", "merged"} {
		var source json.RawMessage
		readErr := readSchema(name, &source)
		compiled, err := schema.Compile(string(source), formats)
		if err := errors.Join(readErr, err); err != nil {
			return []Finding{{File: s.file, Message: err.Error()}}
		} else if len(found) > 0 {
			break
		}
		for _, fault := range compiled.Faults(s.value) {
			if s.defaults != nil && len(fault.Place) == 2 && fault.Place[0] == "limits" {
				fault.Message += ": a limit replaces its default whole, so start from its line in " + DefaultsFile
			}
			found = append(found, s.at(fault.Message, fault.Place...))
		}
	}
	return slices.Concat(found, s.strayCharacters(found), s.idleLimits(), s.undefinedRoutes(), s.idleAnchors())
}

// at makes a finding about one setting, in the file that has it.
func (s *settings) at(message string, place ...string) Finding {
	file, doc := s.file, s.doc
	if s.isDefault(place...) {
		file, doc = DefaultsFile, s.defaults
	} else if last := len(place) - 1; last > 0 { // in a list that adds to its default, the user's entries come last
		own, _ := valueAt(decoded(doc), place[:last]).([]any)
		merged, _ := valueAt(s.value, place[:last]).([]any)
		if i, err := strconv.Atoi(place[last]); err == nil && len(merged) > len(own) {
			place = append(slices.Clone(place[:last]), strconv.Itoa(i-len(merged)+len(own)))
		}
	}
	name := strings.Join(append([]string{"settings"}, place...), ".")
	return Finding{File: file, Line: schema.Line(doc, place...), Message: name + ": " + message}
}

// isDefault reports whether only the defaults have a setting, or the list that it is in.
func (s *settings) isDefault(place ...string) bool {
	own, standard := decoded(s.doc), decoded(s.defaults)
	for _, key := range place {
		ownMap, _ := own.(map[string]any)
		standardMap, isMap := standard.(map[string]any)
		var written bool
		if own, written = ownMap[key]; !isMap || !written {
			return standardMap[key] != nil
		}
		standard = standardMap[key]
	}
	return false
}

func decoded(doc *yaml.Node) (value any) {
	if doc != nil {
		_ = doc.Decode(&value) // it has been read
	}
	return value
}

func valueAt(value any, place []string) any {
	for _, key := range place {
		value = field(value, key)
	}
	return value
}

// Locate returns the file and the line of a value in the bundle's data.
func Locate(files map[string]string, place []string) (file string, line int) {
	if _, s, _ := readData(files); len(place) > 0 && place[0] == "settings" && s.doc != nil {
		f := s.at("", place[1:]...)
		return f.File, f.Line
	}
	for name, text := range files {
		folders := strings.Split(path.Dir(name), "/")
		var doc yaml.Node
		if isData(name) && slices.Equal(folders, place[:min(len(place), len(folders))]) &&
			yaml.Unmarshal([]byte(text), &doc) == nil {
			return name, schema.Line(&doc, place[len(folders):]...)
		}
	}
	return "", 0
}
