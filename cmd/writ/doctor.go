package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/writ-engine/writ/internal/operator/doctor"
)

func (c *cli) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Try each connection, and say what to fix",
		Long: `Try the bundle, ledger, model, mailbox, sending, calendar, address books, search,
Moltbook account, webhook and MCP servers, and say what to fix. It says whether the
owner's latest message would be admitted. It sends one test notice, but no mail and no
post, and exits 1 if a check fails.`,
		Example: "  writ doctor\n  writ doctor --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			p, err := c.load()
			if err != nil {
				return err
			}
			doctor.Run(cmd.Context(), p, func(f doctor.Finding) {
				if f.Status == doctor.Fail {
					err = exitFailed
				}
				c.printFinding(f, p.SettingsPath())
			})
			return cmp.Or(cmd.Context().Err(), err)
		},
	}
}

func (c *cli) printFinding(f doctor.Finding, settings string) {
	if c.json {
		c.out.json(f)
		return
	}
	c.out.line("%-4s  %s: %s", f.Status, f.Check, f.Message)
	for _, advice := range f.Advice {
		c.out.line("        hint: %s", advice)
	}
	if f.Line != "" {
		c.out.line("        in %s, under %s, write:", settings, f.Setting)
		c.out.line("          %s", f.Line)
	}
	if f.Risk != "" {
		c.out.line("        risk: %s", f.Risk)
	}
}
