package app

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/writ-engine/writ/internal/ingress/hook"
	"github.com/writ-engine/writ/internal/sandbox"
)

// programsInSettings returns the MCP servers and variables in each of the hosts' settings that stay writable inside.
func (x *execution) programsInSettings() map[string][]string {
	type scope struct{ MCPServers, Env map[string]any }
	found := map[string][]string{}
	for _, host := range hook.Hosts {
		for _, name := range host.Sandboxed.Rewrites {
			var settings struct {
				scope
				Projects map[string]scope
			}
			_ = json.Unmarshal(sandbox.Read(x.agentHome, name), &settings) // the host cannot read it either
			for _, s := range append(slices.Collect(maps.Values(settings.Projects)), settings.scope) {
				for _, entries := range []map[string]any{s.MCPServers, s.Env} {
					for key, value := range entries {
						found[name] = append(found[name], fmt.Sprintf("%q %#v", key, value))
					}
				}
			}
		}
	}
	return found
}

// changedSettings returns those that have gained or changed one since the start.
func (x *execution) changedSettings() (changes []sandbox.Change) {
	for name, entries := range x.programsInSettings() {
		if slices.ContainsFunc(entries, func(entry string) bool { return !slices.Contains(x.hostPrograms[name], entry) }) {
			changes = append(changes, sandbox.Change{
				Path: filepath.Join(x.agentHome, name),
				Why:  "it has a new MCP server or variable, which the host uses in each later run, inside",
			})
		}
	}
	return changes
}
