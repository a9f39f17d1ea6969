package install

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/writ-engine/writ/internal/ingress/hook"
)

// A Status says how a host's settings stand. With no commands and no faults, it has no hook of Writ's.
type Status struct {
	Commands []Command // of Writ's hooks
	Faults   []string  // why a call could go undecided
	Gaps     []string  // what is only missing from the record, or out of date
}

func note(list *[]string, format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(*list, text) {
		*list = append(*list, text)
	}
}

// Check reads a host's settings, and runs nothing.
func Check(host hook.Host, home Home) (s Status) {
	_, d, err := home.openDocument(host, home.File(host))
	switch {
	case err != nil:
		if f, _ := home.open(home.File(host)); f != nil && bytes.Contains(f.was, []byte("hook "+host.Name)) {
			note(&s.Faults, "%v", err)
		} else {
			note(&s.Gaps, "%v", err)
		}
		return s
	case host.Settings.Plugin:
		s.checkPlugin(host, home, d)
	default:
		s.checkHooks(host, home, d)
	}
	if len(s.Commands) > 0 {
		s.checkSwitches(host, home)
	}
	for _, run := range s.Commands {
		if _, err := exec.LookPath(run.Words[0]); err != nil && !strings.Contains(run.Words[0], "=") {
			note(&s.Faults, "its program %s is gone, or cannot be run", run.Words[0])
		}
	}
	return s
}

func (s *Status) checkHooks(host hook.Host, home Home, d *document) {
	events := map[string]bool{}
	for _, e := range entries(host, home, d, nil) {
		if !e.writs {
			continue
		}
		s.Commands, events[e.event] = append(s.Commands, e.run), true
		problems := &s.Gaps
		if e.event == host.Events.Before {
			problems = &s.Faults
			s.checkDecider(host, e)
		}
		if problem := home.distrust(host, e); problem != "" {
			note(problems, "%s", problem)
		}
	}
	if len(events) == 0 {
		return
	}
	for _, event := range slices.Sorted(maps.Keys(Hooks(host, Command{}))) {
		if !events[event] && event == host.Events.Before {
			note(&s.Faults, "it is not set for %s", event)
		} else if !events[event] {
			note(&s.Gaps, "it is not set for %s", event)
		}
	}
}

// checkDecider checks the hook that runs before a call.
func (s *Status) checkDecider(host hook.Host, e entry) {
	if matcher := e.group.at("matcher").text(); !slices.Contains([]string{"", "*", ".*"}, matcher) {
		note(&s.Faults, "its matcher %q leaves out other tools", matcher)
	}
	if e.handler.at("type").text() != "command" {
		note(&s.Faults, `its type is not "command"`)
	}
	for _, key := range []string{"if", "async", "asyncRewake", "once"} {
		if value := e.handler.at(key).value(); value != nil && value != false {
			note(&s.Faults, "with %q, the host does not wait for it before each call", key)
		}
	}
	unit := time.Second
	if host.Settings.Milliseconds {
		unit = time.Millisecond
	}
	if timeout, set := e.handler.at("timeout").value().(float64); set && time.Duration(timeout)*unit <= e.run.deadline() {
		note(&s.Faults, "its timeout is not past its deadline of %s, and the host runs a call when it gives up",
			e.run.deadline())
	}
	if line := e.line(); strings.Contains(line, "||") && !strings.HasSuffix(line, blocks) {
		note(&s.Faults, "its command hides the exit status that blocks a call")
	} else if !strings.HasSuffix(line, blocks) {
		note(&s.Gaps, "without %q, calls run if the program is ever gone", blocks[1:])
	}
}

// distrust says why a host that asks for trust would skip a hook, or nothing.
func (h Home) distrust(host hook.Host, e entry) string {
	if host.Settings.TrustFile == "" {
		return ""
	}
	name := h.path(host, host.Settings.TrustFile)
	_, settings, err := h.openTOML(name)
	state := hookState(settings)[h.trustKey(host, e)]
	switch hash := lookUp(state, "trusted_hash"); {
	case err != nil:
		return err.Error()
	case hash == nil:
		return fmt.Sprintf("%s does not trust its %s hook", name, e.event)
	case hash != e.hash():
		return fmt.Sprintf("its %s hook has changed since %s trusted it", e.event, name)
	case lookUp(state, "enabled") == false:
		return fmt.Sprintf("%s disables its %s hook", name, e.event)
	}
	return ""
}

// checkSwitches looks in each layer of the settings for what turns the hook off.
func (s *Status) checkSwitches(host hook.Host, home Home) {
	names := []string{home.File(host)}
	if host.Settings.TrustFile != "" {
		names = append(names, home.path(host, host.Settings.TrustFile))
	}
	for _, layer := range host.Settings.Layers {
		base := home.Work
		if strings.HasPrefix(layer, "/") {
			base = home.Root
		}
		if base != "" {
			names = append(names, filepath.Join(base, layer))
		}
	}
	for _, name := range names {
		settings := home.readSettings(host, name)
		for _, key := range slices.Sorted(maps.Keys(host.Settings.Off)) {
			if off := host.Settings.Off[key]; lookUp(settings, strings.Split(key, ".")...) == off {
				note(&s.Faults, "%s sets %s to %t", name, key, off)
			}
		}
		disabled, _ := lookUp(settings, "hooksConfig", "disabled").([]any) // Gemini CLI's, by command
		for _, line := range disabled {
			if text, _ := line.(string); readLine(text, home.Dir).isWrits(host) {
				note(&s.Faults, "%s lists it in hooksConfig.disabled", name)
			}
		}
	}
}

// readSettings returns nothing for a file that cannot be read, which turns nothing off.
func (h Home) readSettings(host hook.Host, name string) any {
	if filepath.Ext(name) == ".toml" {
		_, settings, _ := h.openTOML(name)
		return settings
	}
	if _, d, err := h.openDocument(host, name); err == nil {
		return d.root.value()
	}
	return nil
}

func (s *Status) checkPlugin(host hook.Host, home Home, d *document) {
	data, err := os.ReadFile(home.pluginFile(host, commandFile))
	var command pluginCommand
	if err != nil { // there is none, or one that calls the API
		return
	} else if json.Unmarshal(data, &command) != nil || len(command.Words) == 0 {
		note(&s.Faults, "%s has no command", home.pluginFile(host, commandFile))
		return
	}
	s.Commands = []Command{{command.Words}}
	files := pluginFiles()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if text, err := os.ReadFile(home.pluginFile(host, name)); err != nil {
			note(&s.Faults, "%v", err)
		} else if !bytes.Equal(text, files[name]) {
			note(&s.Gaps, "its plugin is not that of this release")
		}
	}
	allowsSome := len(d.root.at("plugins", "allow").members()) > 0
	if listed(d, "deny") != nil || allowsSome && listed(d, "allow") == nil {
		note(&s.Faults, "plugins.allow or plugins.deny in %s keeps it from loading", home.File(host))
	}
}
