package install

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/writ-engine/writ/internal/ingress/hook"
)

// A Group is an entry in a host's list of hooks for one event.
type Group struct {
	Matcher string    `json:"matcher,omitempty"`
	Hooks   []Handler `json:"hooks"`
}

// A Handler is one hook.
type Handler struct {
	Type    string `json:"type"`
	Command string `json:"command"`
	Timeout int64  `json:"timeout"`
}

// blocks ends the line of the hook that decides. With it a program that is missing or killed blocks the call too.
const blocks = " || exit 2"

// Hooks returns, by event, the entries that make a host run a command.
func Hooks(host hook.Host, run Command) map[string][]Group {
	timeout := int64(run.patience().Seconds())
	if host.Settings.Milliseconds {
		timeout = run.patience().Milliseconds()
	}
	entry := func(matcher, ending string) []Group {
		return []Group{{matcher, []Handler{{"command", run.line() + ending, timeout}}}}
	}
	ending := blocks
	if host.NeedsReason {
		ending = " || ! echo The call was not made. >&2" + blocks
	}
	hooks := map[string][]Group{host.Events.Before: entry(".*", ending)}
	if host.Events.Start != "" {
		hooks[host.Events.Start] = entry("", " || true")
	}
	for _, event := range host.Events.After {
		hooks[event] = entry(".*", " || true")
	}
	return hooks
}

// An entry is a hook that stands in a host's file.
type entry struct {
	event          string
	inEvent, index int // the place of its group, and its own in that
	group, handler *node
	run            Command
	writs          bool
}

func (e entry) line() string { return e.handler.at("command").text() }

// entries lists all hooks in the order of the file. Those that run the program of run count as Writ's by any name.
func entries(host hook.Host, home Home, d *document, run *Command) (all []entry) {
	for _, event := range d.root.at("hooks").members() {
		for i, group := range event.members() {
			for j, handler := range group.at("hooks").members() {
				e := entry{event: event.key, inEvent: i, index: j, group: group, handler: handler}
				e.run = readLine(e.line(), home.Dir)
				e.writs = e.run.isWrits(host) ||
					run != nil && len(e.run.Words) > 2 && len(run.Words) > 2 && slices.Equal(e.run.Words[:3], run.Words[:3])
				all = append(all, e)
			}
		}
	}
	return all
}

func planHooks(host hook.Host, home Home, run *Command) ([]*file, error) {
	f, d, err := home.openDocument(host, home.File(host))
	if err != nil {
		return nil, err
	}
	var wanted map[string][]Group
	if run != nil {
		wanted = Hooks(host, *run)
	}
	isWanted := func(e entry) bool {
		return wanted[e.event] != nil && reflect.DeepEqual(e.group.value(), asJSON(wanted[e.event][0]))
	}
	before := entries(host, home, d, run)
	for _, event := range slices.Sorted(maps.Keys(wanted)) {
		if !slices.ContainsFunc(before, func(e entry) bool { return e.event == event && isWanted(e) }) {
			d.push(wanted[event][0], "hooks", event)
		}
	}
	for d.err == nil {
		kept := map[string]bool{}
		all := entries(host, home, d, run)
		stale := slices.IndexFunc(all, func(e entry) bool {
			if isWanted(e) && !kept[e.event] {
				kept[e.event] = true
				return false
			}
			return e.writs
		})
		if stale < 0 {
			break
		}
		if e := all[stale]; len(e.handler.parent.children) > 1 {
			d.remove(e.handler)
		} else {
			d.remove(e.group)
		}
	}
	if d.err != nil {
		return nil, fmt.Errorf("%s: %w", f.name, d.err)
	}
	d.saveTo(f)
	if host.Settings.TrustFile == "" {
		return []*file{f}, nil
	}
	trust, err := planTrust(host, home, before, entries(host, home, d, run))
	return []*file{trust, f}, err // in this order, no new hook is ever there without its hash
}

func (h Home) openDocument(host hook.Host, name string) (*file, *document, error) {
	f, err := h.open(name)
	if err != nil {
		return nil, nil, err
	}
	d := parse(string(f.was), syntax{comments: host.Settings.Comments, json5: host.Settings.Plugin})
	if d.err != nil {
		return nil, nil, fmt.Errorf("%s: %w", name, d.err)
	}
	return f, d, nil
}
