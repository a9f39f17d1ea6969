package api

import (
	"bytes"
	"cmp"
	"maps"
	"mime"
	"net/http"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
)

// A contract is the OpenAPI file.
type contract struct {
	Paths map[string]map[string]struct {
		Responses map[string]struct {
			Ref string `yaml:"$ref"`
		}
	}
	Components struct {
		Schemas map[string]struct{ Properties map[string]yaml.Node }
	}

	routes   *http.ServeMux
	mu       sync.Mutex
	compiler *jsonschema.Compiler
}

func readContract(t *testing.T) *contract {
	data, err := os.ReadFile("../../../docs/openapi.yaml")
	must(t, err)
	c := &contract{routes: http.NewServeMux(), compiler: jsonschema.NewCompiler()}
	var whole any
	must(t, cmp.Or(yaml.Unmarshal(data, c), yaml.Unmarshal(data, &whole)))
	c.compiler.AssertFormat()
	must(t, c.compiler.AddResource("urn:openapi", whole))
	for _, pattern := range c.patterns() {
		c.routes.Handle(pattern, http.NotFoundHandler())
	}
	return c
}

func (c *contract) patterns() (all []string) {
	for path, methods := range c.Paths {
		for method := range methods {
			all = append(all, strings.ToUpper(method)+" "+path)
		}
	}
	slices.Sort(all)
	return all
}

// check fails unless the file has this route, status and content type, and the body fits their schema.
func (c *contract) check(t *testing.T, r *http.Response, body []byte) {
	t.Helper()
	c.mu.Lock()
	defer c.mu.Unlock()
	_, pattern := c.routes.Handler(r.Request)
	method, path, _ := strings.Cut(strings.ToLower(pattern), " ")
	status, escape := strconv.Itoa(r.StatusCode), strings.NewReplacer("/", "~1", "{", "%7B", "}", "%7D").Replace
	place := cmp.Or(c.Paths[path][method].Responses[status].Ref, "#/paths/"+escape(path)+"/"+method+"/responses/"+status)
	media, _, err := mime.ParseMediaType(r.Header.Get("Content-Type"))
	must(t, err)
	schema, err := c.compiler.Compile("urn:openapi" + place + "/content/" + escape(media) + "/schema")
	must(t, err)
	var value any = string(body)
	if media == "application/json" {
		value, err = jsonschema.UnmarshalJSON(bytes.NewReader(body))
	}
	must(t, cmp.Or(err, schema.Validate(value)))
}

func TestTheOpenAPIFileHasEveryRouteAndField(t *testing.T) {
	c := readContract(t)
	routes := slices.Sorted(maps.Keys((&api{metrics: newMetrics(nil)}).routes()))
	if !slices.Equal(c.patterns(), routes) {
		t.Errorf("the file has %q, and the server %q", c.patterns(), routes)
	}
	for name, of := range map[string]reflect.Type{
		"Action": reflect.TypeFor[action.Action](), "Decision": reflect.TypeFor[action.Decision](),
		"Reason": reflect.TypeFor[action.Reason](), "Hold": reflect.TypeFor[holdFate](),
		"Event": reflect.TypeFor[ledger.Event](), "EventReason": reflect.TypeFor[ledger.EventReason](),
	} {
		var fields []string
		for field := range of.Fields() {
			if key := strings.Split(field.Tag.Get("json"), ",")[0]; key != "-" {
				fields = append(fields, key)
			}
		}
		slices.Sort(fields)
		if got := slices.Sorted(maps.Keys(c.Components.Schemas[name].Properties)); !slices.Equal(got, fields) {
			t.Errorf("%s has %q in the file, and %q in Go", name, got, fields)
		}
	}
}
