package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"go.uber.org/zap"
	"go.yaml.in/yaml/v3"

	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/adapters/mcp"
	"github.com/writ-engine/writ/internal/app"
)

func (c *cli) listTools(ctx context.Context, o opened) error {
	o.Log, o.ReadOnly = c.log.WithOptions(zap.IncreaseLevel(zap.WarnLevel)), true
	names := o.args
	if len(names) == 0 {
		names = o.Servers(o.ledger).Names()
	}
	if len(names) == 0 {
		return errNoServers
	}
	tools, err := o.ListTools(ctx, o.ledger, names, func(server, why string) {
		c.errs.line("a tool of %s is left out: %s", server, why)
	})
	c.printTools(tools, o.SettingsPath())
	return err
}

// printTools prints YAML in which all that a server wrote, but for the names that were checked, is a comment.
func (c *cli) printTools(tools []app.ListedTool, settings string) {
	for i, t := range tools {
		if c.json {
			c.out.json(t)
			continue
		}
		if i == 0 {
			c.out.line("# For the key tools in %s. Take away each trait that a tool does not have.", settings)
			c.out.line("# The quoted words are the server's own.")
			c.out.line("tools:")
		}
		if i == 0 || t.Server != tools[i-1].Server {
			c.out.line("  %s:", yamlKey(t.Server))
		}
		now := fields(t.Definition)
		if description := now["description"]; description != "" {
			c.out.line("    # %s", description)
		}
		if instructions := now["instructions"]; instructions != "" {
			c.out.line("    # The server's instructions: %s", instructions)
		}
		if entries := now["entries"]; entries != "" {
			c.out.line("    # %.1000s", entries)
		}
		if isEntry(t.Tool) { // its name is the server's text, and so is kept out of a command
			c.out.line("    # WITHHELD: %q has changed. To accept all changes, run `writ mcp accept %s`.", t.Tool, t.Server)
		} else if t.Withheld {
			c.out.line("    # WITHHELD: it has changed. To accept this, run `writ mcp accept %s %s`.", t.Server, t.Tool)
		}
		if t.Withheld {
			c.printChange(fields(t.Pinned), now)
		}
		if t.Tool == mcp.Instructions || isEntry(t.Tool) {
			continue
		}
		setting := strings.NewReplacer(`","`, `", "`, `":`, `": `, `],"`, `], "`).Replace(string(t.Setting))
		switch destructive := mcp.Destructive(t.Definition); {
		case setting == "" && t.Tool == mcp.Resources:
			setting = "[private, untrusted] # not in the settings yet"
		case setting == "" && slices.Contains(mcp.Reads, t.Tool):
			setting = "[sends, private, untrusted] # not in the settings yet"
		case setting == "" && destructive:
			setting = "[writes, sends, private, untrusted, destroys] # not in the settings yet"
		case setting == "":
			setting = "[writes, sends, private, untrusted] # not in the settings yet"
		case destructive && !strings.Contains(setting, `"destroys"`):
			setting += " # its server calls it destructive: add destroys, if that is so"
		}
		c.out.line("    %s: %s", yamlKey(t.Tool), setting)
	}
}

// isEntry reports whether a pin is that of a resource, a template or a prompt.
func isEntry(pin string) bool { return strings.HasPrefix(pin, "@") && strings.Contains(pin, "/") }

func (c *cli) printChange(was, now map[string]string) {
	both := maps.Clone(now)
	maps.Copy(both, was)
	for _, name := range slices.Sorted(maps.Keys(both)) {
		if was[name] != now[name] {
			c.out.line("    #   %s was: %s", name, was[name])
			c.out.line("    #   %s is:  %s", name, now[name])
		}
	}
}

// fields returns each field of a definition as JSON on one line.
func fields(definition json.RawMessage) map[string]string {
	var raw map[string]json.RawMessage
	_ = json.Unmarshal(definition, &raw) // it is an object, or absent
	all := map[string]string{}
	for name, value := range raw {
		all[name] = string(value)
	}
	return all
}

// yamlKey quotes a name that YAML would take for a number or a truth value.
func yamlKey(name string) string {
	key, _ := yaml.Marshal(name) // any string can be written
	return strings.TrimSpace(string(key))
}

func (c *cli) mcpAcceptCommand() *cobra.Command {
	cmd := command("mcp accept", nil)
	by := act(cmd)
	cmd.RunE = c.withLedger(func(ctx context.Context, o opened) error {
		server, name := o.args[0], strings.Join(o.args[1:], "")
		accepted, err := o.ledger.AcceptPins(ctx, server, name, *by)
		if errors.Is(err, ledger.ErrNotFound) {
			return fmt.Errorf("%q has no change to accept: `writ mcp tools` shows what is withheld", strings.Join(o.args, " "))
		} else if errors.Is(err, ledger.ErrSettled) {
			return fmt.Errorf("%w: read it with `writ mcp tools %s`, then accept it", err, server)
		}
		for _, pin := range accepted {
			tool := app.ListedTool{Server: server, Tool: pin.Tool, Definition: []byte(pin.Definition)}
			if pin.Tool == mcp.Instructions {
				c.print(tool, "Accepted the instructions of %s. A host gets them when it next connects.", server)
			} else if isEntry(pin.Tool) {
				c.print(tool, "Accepted %q of %s.", pin.Tool, server)
			} else {
				c.print(tool, "Accepted %s%s%s. Check that its traits still hold.", server, mcp.Separator, pin.Tool)
			}
		}
		return err
	})
	return cmd
}

// withheldStatus prints the part of `writ status` about changed tools.
func (c *cli) withheldStatus(ctx context.Context, l *ledger.Ledger) error {
	pins, err := l.Pins(ctx, "", "")
	for _, pin := range slices.DeleteFunc(pins, func(p ledger.Pin) bool { return p.Changed == "" }) {
		if c.json {
			c.out.typed("withheld", map[string]string{"server": pin.Server, "tool": pin.Tool})
		} else if pin.Tool == mcp.Instructions {
			c.out.line("The instructions of %s have changed and are withheld: see `writ mcp tools %[1]s`.", pin.Server)
		} else if isEntry(pin.Tool) {
			c.out.line("%q of %s has changed and is withheld: see `writ mcp tools %[2]s`.", pin.Tool, pin.Server)
		} else {
			c.out.line("The tool %s of %s has changed and is withheld: see `writ mcp tools %[2]s`.", pin.Tool, pin.Server)
		}
	}
	return err
}
