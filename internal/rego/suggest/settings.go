package suggest

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/writ-engine/writ/internal/lazyregexp"
)

// lists are those in the settings that a suggestion adds to. A list replaces another, so it is given whole.
type lists struct {
	Agents map[string]struct{ Routes []string }
	Flow   struct{ Trusted []string }
}

// settings returns the suggestions as YAML, with each count in a comment.
func (current lists) settings(all []Suggestion) string {
	var routes, commands, trusted []string
	granted := map[string][]string{}
	for _, s := range all {
		comment := fmt.Sprintf(" # spares %d", s.Count)
		switch {
		case s.Route != nil:
			routes, granted[s.Agent] = append(routes, s.name()+": "+flow(s.Route)+comment), append(granted[s.Agent], s.name())
		case s.Command != "":
			commands = append(commands, fmt.Sprintf("%s: {prefixes: [%s], traits: [writes, private], outside: [untrusted], "+
				"remote: [sends, untrusted]}%s", s.name(), strconv.Quote(s.Command), comment))
		default:
			trusted = append(trusted, "  - "+strconv.Quote(s.Trusted)+comment)
		}
	}
	var agents []string
	for _, name := range slices.Sorted(maps.Keys(granted)) {
		agents = append(agents, flow(name)+":", "  routes: "+flow(slices.Concat(current.Agents[name].Routes, granted[name])))
	}
	if trusted != nil {
		listed := []string{"trusted:"}
		for _, entry := range current.Flow.Trusted {
			listed = append(listed, "  - "+strconv.Quote(entry))
		}
		trusted = append(listed, trusted...)
	}
	return section("agents", agents) + section("routes", routes) + section("commands", commands) + section("flow", trusted)
}

func section(name string, lines []string) string {
	if lines == nil {
		return ""
	}
	return name + ":\n  " + strings.Join(lines, "\n  ") + "\n"
}

// flow writes a value's JSON as one line of YAML, with no more quotes than it needs.
func flow(value any) string {
	var doc yaml.Node
	data, _ := json.Marshal(value) // it has only strings
	_ = yaml.Unmarshal(data, &doc) // JSON is YAML
	var unquote func(*yaml.Node)
	unquote = func(n *yaml.Node) {
		if plainWord.MatchString(n.Value) {
			n.Style = 0
		}
		for _, child := range n.Content {
			unquote(child)
		}
	}
	unquote(&doc)
	data, _ = yaml.Marshal(&doc)
	return strings.TrimSpace(string(data))
}

// None of YAML 1.1's words for true and false is this long, or in capitals.
var plainWord = lazyregexp.New(`^([a-z][\w-]{5,}|paths|query|sends|GET|HEAD|POST|PUT|PATCH|DELETE)$`)

// Print writes the report as YAML to merge into the settings.
func (r Report) Print(line func(format string, args ...any)) {
	line("# Of %d questions that people approved and the policy would still ask, these settings would have spared %d.",
		r.Approved, r.Spared)
	if r.More {
		line("# Only the latest %d holds were read.", MaxQuestions)
	}
	if r.Spared > 0 {
		line("# Nothing was changed. Read each entry, and merge those that you want into settings/data.yaml.")
	}
	if slices.ContainsFunc(r.Suggestions, func(s Suggestion) bool { return s.Command != "" }) {
		line("# An entry under commands says that the program sends nothing, unless its words name a host.")
	}
	for text := range strings.Lines(r.current.settings(r.Suggestions)) {
		line("%s", strings.TrimSuffix(text, "\n"))
	}
	for _, s := range r.LeftOut {
		what := strconv.Quote(s.Command + s.Trusted)
		if s.Route != nil {
			what = flow(s.Route)
		}
		line("# Left out, since it would also have allowed what a person rejected: %s", what)
	}
}
