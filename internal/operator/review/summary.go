package review

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/kinds"
	"github.com/writ-engine/writ/internal/lazyregexp"
)

// The lengths in a summary, in characters.
const (
	summaryValue = 100
	summaryLine  = 240
)

// Summary says in one line what an action asks for, so that two actions of one kind can be told apart. It is empty
// for no action, and for a kind that has no summary.
func Summary(a *action.Action) string {
	if a == nil || kinds.Find(a.Kind).NoSummary {
		return ""
	}
	var words []string
	var values []value
	switch kind := kinds.Find(a.Kind); {
	case a.Kind == action.ToolCall:
		name, arguments := toolCall(*a)
		// The line is cut at its end, so what says most comes first: a command or a path, numbers, then short texts.
		slices.SortStableFunc(arguments, func(a, b value) int { return cmp.Compare(a.rank(), b.rank()) })
		words, values = []string{name}, arguments
	case kind.Summary != nil:
		var texts []kinds.Field
		words, texts = kind.Summary(a.Params)
		for _, t := range texts {
			values = append(values, value{t.Label, t.Text, true})
		}
	default:
		values = flatten("", a.Params)
	}
	for i, word := range words {
		words[i] = shorten(word, summaryValue)
	}
	for _, v := range values {
		text := shorten(v.text, summaryValue)
		if v.isString {
			text = strconv.Quote(text)
		}
		words = append(words, shorten(v.name, summaryValue)+"="+text)
	}
	line := []rune(strings.ReplaceAll(strings.Join(words, " "), "\n", `\n`))
	if len(line) > summaryLine {
		return string(line[:summaryLine]) + "…"
	}
	return string(line)
}

// shorten cuts the middle, since paths and URLs differ most at their ends.
func shorten(text string, most int) string {
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most/2]) + "…" + string(runes[len(runes)-most/2:])
	}
	return text
}

// ToolDetails lists the tool of a call and each value in its arguments, however deep. The agent chooses their names,
// so none is a label by itself.
func ToolDetails(a action.Action) []Text {
	name, arguments := toolCall(a)
	details := []Text{{Path: "/tool", Label: "tool", Text: name}}
	for _, v := range arguments {
		details = append(details, Text{Path: "/arguments", Label: "argument", Text: v.name + ": " + v.text})
	}
	return details
}

func toolCall(a action.Action) (name string, arguments []value) {
	var call action.ToolCallParams
	_ = json.Unmarshal(a.Params, &call) // a denied action may not fit its schema, and then says less
	return call.Server + "__" + call.Tool, flatten("", call.Arguments)
}

// A value is one leaf of a JSON document, under a name such as payment.lines[0].amount.
type value struct {
	name, text string
	isString   bool
}

func (v value) rank() int {
	switch {
	case slices.Contains([]string{"command", "cmd", "file_path", "path", "url"}, v.name):
		return -1
	case !v.isString && strings.IndexAny(v.text, "-0123456789") == 0:
		return 0
	}
	return len(v.text) + 1
}

var plainKey = lazyregexp.New(`^[\w-]+$`)

// flatten leaves a short list of plain values in one piece.
func flatten(name string, data json.RawMessage) (values []value) {
	var object map[string]json.RawMessage
	var list []json.RawMessage
	var text string
	switch {
	case json.Unmarshal(data, &object) == nil && len(object) > 0:
		for _, key := range slices.Sorted(maps.Keys(object)) {
			label := key
			if !plainKey.MatchString(key) { // or "a.b" could pass for b inside a
				label = strconv.Quote(key)
			}
			values = append(values, flatten(strings.TrimPrefix(name+"."+label, "."), object[key])...)
		}
	case name == "":
	case json.Unmarshal(data, &list) == nil && len(list) > 0 &&
		(len(data) > summaryValue || strings.ContainsAny(string(data[1:]), `[{\`)):
		for i, item := range list {
			values = append(values, flatten(fmt.Sprintf("%s[%d]", name, i), item)...)
		}
	case data[0] == '"' && json.Unmarshal(data, &text) == nil:
		values = []value{{name, text, true}}
	default:
		values = []value{{name, string(data), false}}
	}
	return values
}
