package suggest

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/writ-engine/writ/internal/lazyregexp"
)

// A Suggestion is one route, one command or one trusted destination.
type Suggestion struct {
	Count int `json:"count"` // of the questions that it would have spared, alone or with others

	Agent   string `json:"agent,omitempty"` // that would be granted the route
	Route   *Route `json:"route,omitempty"`
	Command string `json:"command,omitempty"` // a prefix
	Trusted string `json:"trusted,omitempty"`
}

// A Route is as in the settings.
type Route struct {
	Origin  string    `json:"origin"`
	Methods []string  `json:"methods"`
	Paths   []string  `json:"paths"`
	Query   *[]string `json:"query,omitempty"`
	Traits  []string  `json:"traits"`
}

var (
	idSegment  = lazyregexp.New(`^(\d+|[0-9a-fA-F-]{16,})$`)
	subcommand = lazyregexp.New(`^[a-z][a-z:-]*$`)
	notInName  = lazyregexp.New(`^https?://|[^a-zA-Z0-9]+`)
)

// candidates returns what might spare a question, the narrowest first.
func candidates(seen observation) (all []Suggestion) {
	for _, link := range seen.Links {
		if link.Origin == "" || link.Path == "" || strings.Contains(link.Origin+link.Path, "*") {
			continue
		}
		route := func(query *[]string, traits ...string) Suggestion {
			return Suggestion{Agent: seen.Agent, Route: &Route{
				Origin: link.Origin, Methods: []string{seen.Method}, Paths: []string{link.Path}, Query: query, Traits: traits,
			}}
		}
		if seen.Method == "GET" || seen.Method == "HEAD" { // the second is no send, unless it has a query
			all = append(all, route(nil, "sends", "untrusted"), route(&[]string{}, "untrusted"))
		} else {
			all = append(all, route(nil, "writes", "sends", "untrusted"))
		}
	}
	for _, words := range seen.Commands {
		n := 1
		for n < min(len(words), 3) && subcommand.MatchString(words[n]) {
			n++
		}
		if len(words) > 0 && !strings.ContainsAny(words[0], " \t\n*$") {
			all = append(all, Suggestion{Command: strings.Join(words[:n], " ")})
		}
	}
	for _, to := range seen.Destinations {
		// One in quotes has no name that the settings could give. The others would stand for more than themselves.
		if !strings.ContainsAny(to, `"*`) && (!strings.HasPrefix(to, "@") || !strings.Contains(to, ".")) {
			all = append(all, Suggestion{Trusted: to})
		}
	}
	return all[:min(len(all), 20)]
}

// key is the same for routes whose paths differ only in ids.
func (s Suggestion) key() string {
	if r := s.Route; r != nil {
		return fmt.Sprintf("route %q %q %q %q %q", s.Agent, r.Origin, r.Methods, r.Traits, withoutIDs(r.Paths[0]))
	}
	return fmt.Sprintf("%q %q", s.Command, s.Trusted)
}

// join returns one suggestion for two with the same key. A route gets a * only for the segments in which they differ.
func (s Suggestion) join(earlier *Suggestion) *Suggestion {
	if earlier != nil && s.Route != nil {
		segments, others := strings.Split(s.Route.Paths[0], "/"), strings.Split(earlier.Route.Paths[0], "/")
		for i := range segments {
			if segments[i] != others[i] {
				segments[i] = "*"
			}
		}
		s.Route.Paths = []string{strings.Join(segments, "/")}
	}
	return &s
}

func withoutIDs(path string) string {
	segments := strings.Split(path, "/")
	for i := range segments {
		segments[i] = idSegment.ReplaceAllString(segments[i], "*")
	}
	return strings.Join(segments, "/")
}

// name is that of its entry in the settings. It ends in a digest, so that it replaces no other.
func (s Suggestion) name() string {
	words := s.Command
	if s.Route != nil {
		words = s.Route.Origin
	}
	parts := notInName.Compiled().Split(strings.ToLower(words), -1)
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	if len(parts) == 0 || parts[0][0] < 'a' { // YAML reads 127_0_0_1 as a number
		parts = append([]string{"to"}, parts...)
	}
	digest := sha256.Sum256([]byte(s.key()))
	return strings.Join(append(parts[:min(len(parts), 4)], fmt.Sprintf("%x", digest[:2])), "_")
}
