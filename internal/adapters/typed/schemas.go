package typed

import (
	"encoding/json"

	"go.yaml.in/yaml/v3"
)

// Schemas returns the JSON Schema under each key of a YAML file, in which anchors let the kinds share their parts. The
// file is built into the program, so a fault in it is a panic.
func Schemas(file []byte) map[string]string {
	var kinds map[string]any
	if err := yaml.Unmarshal(file, &kinds); err != nil {
		panic(err)
	}
	schemas := map[string]string{}
	for name, schema := range kinds {
		text, _ := json.Marshal(schema) // if it fails, the engine refuses the empty schema
		schemas[name] = string(text)
	}
	return schemas
}
