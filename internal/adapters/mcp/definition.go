package mcp

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/lazyregexp"
	"github.com/writ-engine/writ/internal/plainjson"
	"github.com/writ-engine/writ/internal/secret"
)

// Separator stands between a server's name and a tool's. No server's name has it, so no two servers' tools collide.
const Separator = "__"

const (
	maxName         = 128
	maxDefinition   = 256 << 10
	maxInstructions = 32_000 // characters

	// Hosts take 64 letters, digits, _ and -, and put a prefix before the name. This is the longest in use.
	maxOffered = 64 - len("mcp__writ__")
)

var (
	toolName    = lazyregexp.New(`^[A-Za-z0-9_.:/-]+$`)
	notForHosts = lazyregexp.New(`[^A-Za-z0-9_-]`)
)

// offeredName returns server__tool if hosts take that. Otherwise it replaces and cuts what they do not, and adds a
// hash, so that the name does not depend on which other tools the server has.
func offeredName(server, tool string) string {
	name := server + Separator + tool
	if len(name) <= maxOffered && !notForHosts.MatchString(name) {
		return name
	}
	suffix := fmt.Sprintf("_%.3x", sha256.Sum256([]byte(tool)))
	return fmt.Sprintf("%.*s%s", maxOffered-len(suffix), notForHosts.ReplaceAllString(name, "_"), suffix)
}

// A Tool is one tool of a server.
type Tool struct {
	Name       string
	Definition string    // all that a host is told of it, as JSON with its keys and sets in order
	Offer      *sdk.Tool // the same, under a name that hosts take
	Withheld   bool      // its definition is not the pinned one
}

func (t Tool) matches(p ledger.Pin) bool {
	return p.Tool == t.Name && p.Definition == t.Definition && p.Changed == ""
}

// read leaves out each tool that a host could not take, so that it spoils no other.
func (n *session) read(all []json.RawMessage) (l Listing) {
	parsed, names := map[string]Tool{}, map[string]int{}
	for _, raw := range all {
		t, known := n.parsed[string(raw)]
		if !known {
			var err error
			if t, err = parseTool(n.server.Name, raw, n.server.pool.known()); err != nil {
				l.Skipped = append(l.Skipped, fmt.Sprintf("%.80q: %.200s", t.Name, err))
				continue
			}
		}
		parsed[string(raw)], l.Tools = t, append(l.Tools, t)
		names[strings.ToLower(t.Name)]++
		if offered := strings.TrimPrefix(t.Offer.Name, n.server.Name+Separator); offered != t.Name {
			names[strings.ToLower(offered)]++
		}
	}
	n.parsed = parsed
	l.Instructions = instructionsOf(n.server.pool.known().Long().Mask(n.client.InitializeResult().Instructions))
	l.Tools = slices.DeleteFunc(l.Tools, func(t Tool) bool {
		twice := names[strings.ToLower(t.Name)] > 1
		if twice {
			l.Skipped = append(l.Skipped, fmt.Sprintf("%q: another tool has that name, letter case aside", t.Name))
		}
		return twice
	})
	slices.SortFunc(l.Tools, func(a, b Tool) int { return strings.Compare(a.Name, b.Name) })
	return l
}

// A definition is the part of a tool that is pinned and passed on. Icons and most of _meta are dropped.
type definition struct {
	Name         string               `json:"name"`
	Title        string               `json:"title,omitempty"`
	Description  string               `json:"description,omitempty"`
	InputSchema  any                  `json:"inputSchema"`
	OutputSchema any                  `json:"outputSchema,omitempty"`
	Annotations  *sdk.ToolAnnotations `json:"annotations,omitempty"`
	Meta         meta                 `json:"_meta,omitzero"`
}

const requiresUserKey = "anthropic/requiresUserInteraction"

type meta struct {
	RequiresUser bool `json:"anthropic/requiresUserInteraction,omitempty"`
}

// UnmarshalJSON takes _meta in any shape, since a server may put there what it likes.
func (m *meta) UnmarshalJSON(data []byte) error {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(data, &fields) // what is no object has no fields
	m.RequiresUser = string(fields[requiresUserKey]) == "true"
	return nil
}

func decodeDefinition(text string) (d definition, err error) {
	err = plainjson.Unmarshal([]byte(text), &d)
	return d, err
}

func parseTool(server string, raw json.RawMessage, secrets secret.Set) (Tool, error) {
	d, err := decodeDefinition(secrets.Long().Mask(string(raw)))
	t := Tool{Name: d.Name}
	switch {
	case err != nil:
		return t, errors.New("a field of its definition has the wrong type")
	case len(raw) > maxDefinition:
		return t, errors.New("its definition is larger than 256 KiB")
	case !toolName.MatchString(d.Name) || len(d.Name) > maxName:
		return t, fmt.Errorf("a name has up to %d letters, digits and characters of _.:/-", maxName)
	case !objectSchema(d.InputSchema):
		return t, errors.New("its inputSchema does not describe an object")
	}
	t.Definition = d.canonical()
	t.Offer = &sdk.Tool{
		Name: offeredName(server, d.Name), Title: d.Title, Description: d.Description, InputSchema: d.InputSchema,
		Annotations: d.Annotations,
	}
	if d.Meta.RequiresUser {
		t.Offer.Meta = sdk.Meta{requiresUserKey: true}
	}
	// The TypeScript client fails the whole list for one outputSchema that it cannot compile. A tool works without.
	if objectSchema(d.OutputSchema) && compiles(d.OutputSchema) {
		t.Offer.OutputSchema = d.OutputSchema
	}
	return t, addable(t.Offer)
}

// objectSchema reports whether a schema has the shape that hosts insist on. It spells out properties that are just true
// or false, which some of them refuse.
func objectSchema(value any) bool {
	schema, _ := value.(map[string]any)
	properties, isObject := schema["properties"].(map[string]any)
	required, isList := schema["required"].([]any)
	if !isObject {
		delete(schema, "properties")
	}
	if !isList {
		delete(schema, "required")
	}
	for name, property := range properties {
		switch property := property.(type) {
		case map[string]any:
		case bool:
			properties[name] = (map[string]any{})
			if !property {
				properties[name] = map[string]any{"not": map[string]any{}}
			}
		default:
			return false
		}
	}
	return schema["type"] == "object" && !slices.ContainsFunc(required, func(name any) bool {
		_, isText := name.(string)
		return !isText
	})
}

func compiles(schema any) bool {
	const name = "urn:writ:output"
	c := jsonschema.NewCompiler()
	c.UseLoader(jsonschema.SchemeURLLoader{}) // no $ref opens a file or a connection
	if c.AddResource(name, schema) != nil {
		return false
	}
	_, err := c.Compile(name)
	return err == nil
}

// addable finds out whether the SDK would panic on a tool, for which it has no other test.
func addable(t *sdk.Tool) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("%v", p)
		}
	}()
	sdk.NewServer(&sdk.Implementation{}, nil).AddTool(t, nil)
	return nil
}
