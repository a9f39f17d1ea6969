package main

import (
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/agent/mail"
	"github.com/writ-engine/writ/internal/agent/moltbook"
	"github.com/writ-engine/writ/internal/app"
	"github.com/writ-engine/writ/internal/demo"
)

// An agentEntry is all that the commands know of one of Writ's own agents.
type agentEntry struct {
	name    string
	runner  func(*cli, context.Context, *app.Session) (app.Runner, error) // wires it, and prints its events
	demo    func(context.Context, io.Writer) error
	command func(*cli) *cobra.Command                                             // its own, if it has any
	prompt  func(name string) string                                              // a built-in text of its own, or ""
	status  func(context.Context, *ledger.State, time.Time) ([]statusLine, error) // what it adds to `writ status`
}

// agents is the table of them. The first has the default demo.
var agents = []agentEntry{
	{name: mail.Name, runner: (*cli).mailRunner, demo: demo.Mail, prompt: mailPrompt, status: mailStatus},
	{name: moltbook.Name, runner: (*cli).moltbookRunner, demo: demo.Moltbook, prompt: moltbookPrompt,
		command: (*cli).moltbookCommand},
	{name: "agent", demo: demo.Agent},     // one that a user defines
	{name: "mcp", demo: demo.MCP},         // somebody else's agent, behind the gateway
	{name: "sandbox", demo: demo.Sandbox}, // and under `writ exec`
}

// findAgent takes a name that cobra has checked against [agentNames].
func findAgent(name string) agentEntry {
	return agents[slices.IndexFunc(agents, func(a agentEntry) bool { return a.name == name })]
}

func agentNames(keep func(agentEntry) bool) (names []string) {
	for _, a := range agents {
		if keep(a) {
			names = append(names, a.name)
		}
	}
	return names
}

func (c *cli) demoCommand() *cobra.Command {
	names := agentNames(func(a agentEntry) bool { return a.demo != nil })
	return &cobra.Command{
		Use:     "demo [" + strings.Join(names, "|") + "]",
		Short:   "Run an agent against scripted services, with nothing to set up",
		Example: "  writ demo\n  writ demo " + strings.Join(names[1:], "\n  writ demo "),
		RunE: func(cmd *cobra.Command, args []string) error {
			return findAgent(append(args, names[0])[0]).demo(cmd.Context(), c.out)
		},
	}
}

func (c *cli) agentCommands() (all []*cobra.Command) {
	for _, a := range agents {
		if a.command != nil {
			all = append(all, a.command(c))
		}
	}
	return all
}

func (c *cli) promptCommand() *cobra.Command {
	return command("prompt", func(_ *cobra.Command, args []string) error {
		for _, a := range agents {
			if a.prompt != nil {
				c.out.printf("%s", a.prompt(args[0]))
			}
		}
		return nil
	})
}
