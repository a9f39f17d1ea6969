package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/app"
	"github.com/writ-engine/writ/internal/ingress/gateway"
	"github.com/writ-engine/writ/internal/sandbox"
)

var errNoServers = errors.New("writ.yaml names no MCP server: add one under mcp.servers, as docs/mcp.md shows")

func (c *cli) mcpCommand() *cobra.Command {
	cmd := command("mcp", nil, command("mcp tools", c.withLedger(c.listTools)), c.mcpAcceptCommand())
	var g gateway.Config
	cmd.Flags().StringVar(&g.Agent, "agent", "default", "the agent's `name` in the settings")
	cmd.Flags().StringVar(&g.Only, "server", "", "offer only the server with this `name`, under its own names")
	cmd.Flags().DurationVar(&g.HoldWait, "wait", gateway.HoldWait, "how long a held call waits for a person")
	cmd.Flags().DurationVar(&g.ListWait, "list-wait", gateway.ListWait,
		"how long the first list of tools waits for servers")
	serve := c.withLedger(func(ctx context.Context, o opened) (err error) {
		live := &app.Live{Project: o.Project, Ledger: o.ledger}
		g.Engine, g.Ledger, g.Servers, g.Log = live.Engine, o.ledger, o.Servers(o.ledger), c.log
		if g.Tier, err = o.Tier(g.Agent); err != nil {
			return err
		} else if err := checkProposer(g.Agent); err != nil {
			return err
		} else if g.HoldWait < 0 || g.ListWait < 0 {
			return misuse(cmd, errors.New("--wait and --list-wait cannot be negative"))
		} else if len(g.Servers.Names()) == 0 {
			return errNoServers
		} else if cmd.Flags().Changed("server") && !slices.Contains(g.Servers.Names(), g.Only) {
			return misuse(cmd, fmt.Errorf("--server is %q, and writ.yaml has %q", g.Only, g.Servers.Names()))
		}
		if _, err := live.Engine(ctx); err != nil {
			return err
		}
		if term.IsTerminal(int(os.Stdin.Fd())) {
			c.log.Info("waiting for a host to speak MCP on stdin; `writ mcp tools` lists the tools")
		}
		defer o.ledger.RunningAs(ctx, ledger.Runner{Agent: g.Agent, Tier: string(g.Tier), Command: "writ mcp"})()
		return live.WithServices(ctx, nil, func(ctx context.Context) error {
			return gateway.Serve(ctx, g, os.Stdin, os.Stdout)
		})
	})
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if sandbox.Inside() && g.Only != "" {
			return misuse(cmd, errors.New("a sandbox has one gateway for all servers: leave out --server"))
		} else if sandbox.Inside() {
			return outerGateway(cmd.Context())
		}
		return serve(cmd, args)
	}
	return cmd
}
