package config

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/writ-engine/writ/internal/testkit/enginetest"
	"github.com/writ-engine/writ/policies"
)

func configSchema(t *testing.T) []byte {
	t.Helper()
	source, err := fs.ReadFile(policies.FS(), "base/schemas/config/schema.json")
	enginetest.Must(t, err)
	return source
}

type described struct {
	Type       json.RawMessage
	Properties map[string]described
	Items      *described
	Additional json.RawMessage `json:"additionalProperties"`
}

func (d described) agrees(t *testing.T, key string, with reflect.Type) {
	t.Helper()
	if with.Kind() == reflect.Pointer {
		with = with.Elem()
	}
	want := map[reflect.Kind]string{
		reflect.Struct: "object", reflect.Map: "object", reflect.Slice: "array", reflect.String: "string",
		reflect.Bool: "boolean", reflect.Int: "integer", reflect.Float64: "number",
	}[with.Kind()]
	if !strings.Contains(string(d.Type), `"`+want+`"`) {
		t.Errorf("policies/base/schemas/config/schema.json needs %s, of the type %s", key, want)
		return
	}
	switch with.Kind() {
	case reflect.Slice:
		d.Items.agrees(t, key+"[]", with.Elem())
	case reflect.Map:
		if with.Elem().Kind() == reflect.Interface {
			return
		}
		var entry described
		enginetest.Must(t, json.Unmarshal(d.Additional, &entry))
		entry.agrees(t, key+".NAME", with.Elem())
	case reflect.Struct:
		extra := maps.Clone(d.Properties)
		for field := range with.Fields() {
			if name := cmp.Or(field.Tag.Get("mapstructure"), strings.ToLower(field.Name)); name != "-" {
				d.Properties[name].agrees(t, key+"."+name, field.Type)
				delete(extra, name)
			}
		}
		if len(extra) > 0 || string(d.Additional) != "false" {
			t.Errorf("the schema allows more in %s than Writ reads: %s", key, slices.Sorted(maps.Keys(extra)))
		}
	}
}

func TestTheSchemaForEditorsHasExactlyTheKeysThatAreRead(t *testing.T) {
	var d described
	enginetest.Must(t, json.Unmarshal(configSchema(t), &d))
	d.agrees(t, "writ.yaml", reflect.TypeFor[keys]())
}
