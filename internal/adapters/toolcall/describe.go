// Package toolcall describes a tool.call, the same for the gateway and for a host's hook. It gathers facts from the
// arguments and the file system, and is told the tool's traits by its caller. It trusts no server's word on a tool,
// and cannot see what a tool does inside. Start with [Describer.Describe].
package toolcall

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/plainjson"
)

// Schema is that of [action.ToolCallParams].
const Schema = `{
	"description": "Calls a tool of an MCP server or a host. Its traits say what it does. The result is the tool's.",
	"type": "object", "additionalProperties": false, "required": ["server", "tool"],
	"properties": {
		"server": {"description": "The server's name, or the host's.", "type": "string", "minLength": 1, "maxLength": 128},
		"tool": {"description": "The tool's own name.", "type": "string", "minLength": 1, "maxLength": 128},
		"arguments": {"description": "The tool's arguments.", "type": "object"}
	}
}`

// A Describer is safe for concurrent use.
type Describer struct {
	Lookup Lookup
	Own    map[string]string // what each of Writ's own files and folders is, by its absolute path

	AddressBookError string // why an address book could not be read, if one could not
}

// A Place is where a call would run.
type Place struct {
	Dir     string // against which relative paths resolve
	Project string // the folder that the agent works on; Dir if it is empty

	BuiltIn   bool     // the tool is the host's own, so its paths are this machine's files
	Sandboxed bool     // it runs where only Writ's proxy leads out
	Roots     []string // other folders against which a server may resolve relative paths
	HostFiles []string // the host's settings, where it says that they are
	Definition

	// Inside, if set, takes a question to [Observe] in the sandbox where the call would run, and returns its answer.
	Inside func(context.Context, []byte) ([]byte, error) `json:"-"`
}

// A Definition is what a server says of its tool. Policy may ask for more care because of it, and never for less.
type Definition struct {
	RequiresUser bool     // the server wants a person to agree to each call
	Destructive  bool     // it says that a call may destroy something
	Arguments    []string // those that its schema lists

	Read bool // it is no tool, and Writ's own adapter will ask for a resource or a prompt
}

// Describe takes a call for one that writes and sends, unless the lookup says otherwise.
func (d Describer) Describe(ctx context.Context, a action.Action, at Place) (engine.Effect, error) {
	var params action.ToolCallParams
	if err := json.Unmarshal(a.Params, &params); err != nil {
		return engine.Effect{}, err
	}
	var arguments map[string]any
	_ = plainjson.Unmarshal(params.Arguments, &arguments) // they are an object, or absent

	seen, err := d.look(ctx, params.Arguments, arguments, at)
	if err != nil {
		return engine.Effect{}, err
	}
	entry, err := d.entry(ctx, a, seen)
	seen.listed = entry.Listed
	effect := engine.Effect{Writes: slices.Contains(entry.Traits, "writes"), Verbatim: entry.Verbatim}
	for _, name := range entry.Incidental {
		delete(arguments, name)
		effect.Incidental = append(effect.Incidental, []string{"arguments", name})
	}
	for _, name := range entry.Recipients {
		found, fault := recipients(name, arguments)
		effect.Recipients, err = append(effect.Recipients, found...), cmp.Or(err, fault)
	}
	slices.Sort(effect.Recipients)
	effect.Recipients = slices.Compact(effect.Recipients) // two names can lead to one argument
	if len(effect.Recipients) > 0 {
		seen.AddressBookError = d.AddressBookError
	}
	sends := slices.Contains(entry.Traits, "sends")
	if effect.Texts = textsOf(arguments, sends, entry.Links == nil); sends {
		seen.Mentions = mentions(effect.Texts, effect.Recipients)
	}
	if entry.Links == nil && sends && seen.Command != nil {
		entry.Links = seen.Command.URLs()
	}
	for _, url := range entry.Links {
		effect.Links = append(effect.Links, engine.Link{URL: url})
	}
	effect.Local = seen
	return effect, err
}

// textsOf returns the strings and numbers in the arguments, and in a send their names too.
func textsOf(arguments map[string]any, sends, linked bool) []engine.Text {
	texts := Texts("/arguments", arguments)
	for i := range texts {
		texts[i].Linked = sends && linked
	}
	var names []engine.Text
	walk("/arguments", arguments, func(path, name string, value any) {
		if name != "" && sends {
			names = append(names, engine.Text{Path: path, Text: name})
		}
		if number, ok := value.(json.Number); ok {
			texts = append(texts, engine.Text{Path: path, Text: number.String()})
		}
	})
	return append(texts, names...)
}

// Knew reports whether an effect from [Describer.Describe] has told policy of each warning in a tool's definition that
// would count.
func Knew(effect engine.Effect, d Definition) bool {
	seen, _ := effect.Local.(local)
	return (seen.RequiresUser || !d.RequiresUser) && (seen.Destructive || !d.Destructive || seen.listed)
}

// An Entry is what the settings say of a call.
type Entry struct {
	Traits     []string
	Listed     bool     // the traits are the settings' own, and not those of a tool that they do not list
	Recipients []string // the arguments that name them
	Incidental []string // the arguments that neither leave nor change what the call does
	Links      []string // the URLs that leave; if it is nil, those in all the arguments of a send
	Verbatim   bool     // as in the effect
}

// A Lookup fills in the entry for a call, given what has been seen of its effect so far.
type Lookup func(ctx context.Context, a action.Action, seen engine.Effect, entry *Entry) error

func (d Describer) entry(ctx context.Context, a action.Action, seen local) (Entry, error) {
	e := Entry{Traits: []string{"writes", "sends"}}
	err := d.Lookup(ctx, a, engine.Effect{Local: seen}, &e)
	return e, err
}

// Texts returns each string below a JSON value, which is at path.
func Texts(path string, value any) (all []engine.Text) {
	walk(path, value, func(path, _ string, value any) {
		if text, ok := value.(string); ok {
			all = append(all, engine.Text{Path: path, Text: text})
		}
	})
	return all
}

var pointerEscaper = strings.NewReplacer("~", "~0", "/", "~1")

// walk visits each value below a JSON value, with its pointer, and its name if it is a member of an object.
func walk(path string, value any, visit func(path, name string, value any)) {
	switch value := value.(type) {
	case []any:
		for i, element := range value {
			below := path + "/" + strconv.Itoa(i)
			visit(below, "", element)
			walk(below, element, visit)
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			below := path + "/" + pointerEscaper.Replace(name)
			visit(below, name, value[name])
			walk(below, value[name], visit)
		}
	}
}
