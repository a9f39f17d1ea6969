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
	"type": "object", "additionalProperties": false, "required": ["server", "tool"],
	"properties": {
		"server": {"type": "string", "minLength": 1, "maxLength": 128},
		"tool": {"type": "string", "minLength": 1, "maxLength": 128},
		"arguments": {"type": "object"}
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

	Roots        []string // other folders against which a server may resolve relative paths
	HostFiles    []string // the host's settings, where it says that they are
	RequiresUser bool     // the tool's server wants a person to agree to each call
}

// Describe takes a call for one that writes and sends, unless the lookup says otherwise.
func (d Describer) Describe(ctx context.Context, a action.Action, at Place) (engine.Effect, error) {
	var params action.ToolCallParams
	if err := json.Unmarshal(a.Params, &params); err != nil {
		return engine.Effect{}, err
	}
	var arguments map[string]any
	_ = plainjson.Unmarshal(params.Arguments, &arguments) // they are an object, or absent

	effect := engine.Effect{Texts: Texts("/arguments", arguments)}
	var names, numbers []engine.Text
	walk("/arguments", arguments, func(path, name string, value any) {
		if name != "" {
			names = append(names, engine.Text{Path: path, Text: name})
		}
		if number, ok := value.(json.Number); ok {
			numbers = append(numbers, engine.Text{Path: path, Text: number.String()})
		}
	})
	seen := d.observe(ctx, effect.Texts, arguments, at)
	entry, err := d.entry(ctx, a, seen)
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
	for i := range effect.Texts {
		effect.Texts[i].Linked = sends
	}
	effect.Texts = append(effect.Texts, numbers...)
	if sends {
		effect.Texts = append(effect.Texts, names...) // they leave too
		seen.Mentions = mentions(effect.Texts, effect.Recipients)
		for _, host := range seen.Command.remotes() {
			effect.Texts = append(effect.Texts, engine.Text{Path: "/arguments/command", Text: "https://" + host, Linked: true})
		}
	}
	effect.Writes, effect.Local = slices.Contains(entry.Traits, "writes"), seen
	return effect, err
}

// RequiresUser reports whether an effect from [Describer.Describe] has told policy that its tool requires a user.
func RequiresUser(effect engine.Effect) bool {
	seen, _ := effect.Local.(local)
	return seen.RequiresUser
}

// An Entry is what the settings say of a call.
type Entry struct {
	Traits     []string
	Recipients []string // the arguments that name them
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
