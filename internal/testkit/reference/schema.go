package reference

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/writ-engine/writ/policies"
)

// A schema is as much of a JSON Schema as a page shows. It is read as YAML, which keeps the order of its keys.
type schema struct {
	Description string
	Type        any // a name, or a list of them
	Enum        []string
	Required    []string
	Properties  yaml.Node
	Additional  yaml.Node `yaml:"additionalProperties"`
	Items, Else *schema
	Ref         string `yaml:"$ref"`
	Definitions map[string]schema
}

// A key is a property with its whole path, such as agents.NAME.kinds or credentials[].origin.
type key struct {
	schema
	path     string
	required bool
}

// keys returns all the keys in a schema, each before those inside it.
func (p *page) keys(root, s schema, prefix string) (all []key) {
	if s.Else != nil { // one entry, where a list of them would do too
		s = root.Definitions[path.Base(s.Else.Ref)]
	}
	for pair := range slices.Chunk(s.Properties.Content, 2) {
		name := pair[0].Value
		k := key{path: strings.TrimPrefix(prefix+"."+name, "."), required: slices.Contains(s.Required, name)}
		p.ok(pair[1].Decode(&k.schema))
		all = append(append(all, k), p.keys(root, k.schema, k.path)...)
	}
	if s.Items != nil {
		all = append(all, p.keys(root, *s.Items, prefix+"[]")...)
	}
	if entry := new(schema); s.Additional.Kind == yaml.MappingNode && p.ok(s.Additional.Decode(entry)) {
		all = append(all, p.keys(root, *entry, prefix+".NAME")...)
	}
	return all
}

// typeName says what a value must be, as in "list of string" or "`deny`, `hold`".
func (s schema) typeName() string {
	if len(s.Enum) > 0 {
		return "`" + strings.Join(s.Enum, "`, `") + "`"
	}
	types, several := s.Type.([]any)
	if !several {
		types = []any{s.Type}
	}
	var names []string
	for _, name := range types {
		if name == "array" && s.Items != nil {
			name = "list of " + s.Items.typeName()
		}
		if name != nil {
			names = append(names, fmt.Sprint(name))
		}
	}
	return strings.Join(names, " or ")
}

// table prints keys, each with its default if that is a single value in defaults.
func (p *page) table(source string, keys []key, defaults any) {
	if len(keys) > 0 {
		p.printf("\n| Key | Type | Meaning |\n|---|---|---|\n")
	}
	for _, k := range keys {
		meaning, sort := p.described(k.path+" in "+source, k.Description), k.typeName()
		if k.required {
			sort += ", required"
		}
		value := defaults
		for name := range strings.SplitSeq(k.path, ".") {
			object, _ := value.(map[string]any)
			value = object[name]
		}
		switch value.(type) {
		case string, int, bool:
			meaning += fmt.Sprintf(" The default is `%v`.", value)
		}
		p.printf("| `%s` | %s | %s |\n", k.path, sort, cell(meaning))
	}
}

// schemaPage writes the page of one of the bundle's schemas. Each top-level key that has others in it is a section.
func schemaPage(title, name string) func(*page) {
	return func(p *page) {
		var root schema
		var defaults any
		file := "base/schemas/" + name + "/schema.json"
		p.read(file, &root)
		p.printf("%s", Heading(title, "[its schema](../../policies/"+file+")"))
		p.printf("\n%s\n", p.described(file, root.Description))
		if name == "settings" {
			p.read("base/settings/data.yaml", &defaults)
			p.printf("\n[The default settings](../../policies/base/settings/data.yaml) have the lists and the limits.\n")
		}

		var single []key
		var sections [][]key
		for keys := p.keys(root, root, ""); len(keys) > 0; {
			end := 1
			for end < len(keys) && strings.Contains(keys[end].path, ".") {
				end++
			}
			if end == 1 {
				single = append(single, keys[0])
			} else {
				sections = append(sections, keys[:end])
			}
			keys = keys[end:]
		}
		p.table(file, single, defaults)
		for _, keys := range sections {
			p.printf("\n## %s\n\n%s\n", keys[0].path, p.described(keys[0].path+" in "+file, keys[0].Description))
			p.table(file, keys[1:], defaults)
		}
	}
}

// read decodes a file of the default bundle.
func (p *page) read(file string, into any) {
	if text, err := fs.ReadFile(policies.FS(), file); p.ok(err) {
		p.ok(yaml.Unmarshal(text, into))
	}
}
