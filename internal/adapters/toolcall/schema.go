package toolcall

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/writ-engine/writ/engine/action"
)

const maxSchemaParts = 200 // that one value's schema is put together from; a $ref can lead in a circle

// CheckRecipients returns an error if the settings name an argument with recipients that the tool's input schema lacks.
// Such an entry would check nobody. A schema that does not list its arguments lacks none.
func (d Describer) CheckRecipients(ctx context.Context, server, tool string, inputSchema any) error {
	call := action.ToolCallParams{Server: server, Tool: tool, Arguments: json.RawMessage("{}")}
	entry, err := d.entry(ctx, action.New(action.ToolCall, call, ""), local{Paths: []path{}})
	if err != nil {
		return err
	}
	for _, name := range entry.Recipients {
		if listed, lacks := lacksArgument(inputSchema, []any{inputSchema}, name); lacks {
			return fmt.Errorf("tools.%s.%s.recipients in settings/data.yaml has %q, which is no argument of that tool: "+
				"there it has %.300q", server, tool, name, listed)
		}
	}
	return nil
}

// lacksArgument follows a dotted name through schemas. Where it cannot go on, it returns the names that are listed.
func lacksArgument(root any, schemas []any, name string) (listed []string, lacks bool) {
	properties := propertiesOf(root, schemas)
	listed = slices.Sorted(maps.Keys(properties))
	for _, key := range listed {
		if rest, leads := below(name, key); leads && rest == "" {
			return nil, false
		} else if leads {
			return lacksArgument(root, properties[key], rest)
		}
	}
	return listed, len(listed) > 0
}

// propertiesOf returns the schemas of each property, also through lists, alternatives and local references.
func propertiesOf(root any, schemas []any) map[string][]any {
	all := map[string][]any{}
	parts := slices.Clone(schemas)
	for i := 0; i < min(len(parts), maxSchemaParts); i++ {
		schema, _ := parts[i].(map[string]any)
		properties, _ := schema["properties"].(map[string]any)
		for name, property := range properties {
			all[name] = append(all[name], property)
		}
		for _, keyword := range []string{"items", "prefixItems", "allOf", "anyOf", "oneOf", "then", "else"} {
			switch more := schema[keyword].(type) {
			case []any:
				parts = append(parts, more...)
			case map[string]any:
				parts = append(parts, more)
			}
		}
		if ref, ok := schema["$ref"].(string); ok {
			parts = append(parts, referenced(root, ref))
		}
	}
	return all
}

// referenced follows a reference such as #/$defs/Message, or returns nil.
func referenced(value any, ref string) any {
	for _, step := range strings.Split(ref, "/")[1:] {
		object, _ := value.(map[string]any)
		value = object[step]
	}
	return value
}

// Arguments returns the names that a tool's input schema lists.
func Arguments(inputSchema any) []string {
	return slices.Sorted(maps.Keys(propertiesOf(inputSchema, []any{inputSchema})))
}
