package notice

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/lazyregexp"
)

// A cause is one reason for a notice. The most pressing comes first. Its number is part of a stored digest.
type cause int

const (
	braked cause = iota
	lapsed
	unknown
	failing
	expiring
	held
	refused
	unanswered
)

// wording is all that a notice can say, besides counts and names.
var wording = [...]struct {
	one, many  string
	list, item string // the console's page for all of them, and the start of the path for one
}{
	braked:     {"A brake stops an agent's writing", "%d brakes stop agents' writing", "/agents", ""},
	lapsed:     {"A sign-in needs `writ login`", "%d sign-ins need `writ login`", "/agents", ""},
	unknown:    {"A write may or may not have happened", "%d writes may or may not have happened", "/unknown", ""},
	failing:    {"A service has been failing for an hour", "%d services have been failing for an hour", "/agents", ""},
	expiring:   {"A hold expires soon", "%d holds expire soon", "/", "/holds/"},
	held:       {"A hold waits for your review", "%d holds wait for your review", "/", "/holds/"},
	refused:    {"Mail that may be yours was refused", "", "/mail", ""}, // there is only ever one
	unanswered: {"A message got no reply", "%d messages got no reply", "/mail", ""},
}

const maxNames = 3 // in one line

// Any other name is left out, since it could read as a link or a mention.
var plainName = lazyregexp.New(`^[\w-]{1,40}$`)

// compose writes one line for each cause, and links to the page for the first. There must be an event.
func compose(events []event, console string) action.NoticeSendParams {
	var lines []string
	var path string
	for c, words := range wording {
		group := slices.DeleteFunc(slices.Clone(events), func(e event) bool { return e.cause != cause(c) })
		if len(group) == 0 {
			continue
		}
		line, page := words.one, words.list
		if len(group) > 1 {
			line = fmt.Sprintf(words.many, len(group))
		} else if words.item != "" {
			page = words.item + group[0].id
		}
		lines, path = append(lines, line+names(group)+"."), cmp.Or(path, page)
	}
	return action.NoticeSendParams{Text: strings.Join(lines, "\n"), Link: console + path}
}

func names(events []event) string {
	var list []string
	for _, e := range events {
		if plainName.MatchString(e.name) {
			list = append(list, e.name)
		}
	}
	slices.Sort(list)
	list = slices.Compact(list)
	if len(list) == 0 {
		return ""
	} else if len(list) > maxNames {
		list = append(list[:maxNames], "and more")
	}
	return " (" + strings.Join(list, ", ") + ")"
}
