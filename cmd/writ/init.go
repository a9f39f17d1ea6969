package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/writ-engine/writ/internal/scaffold"
)

func (c *cli) initCommand() *cobra.Command {
	var mailbox scaffold.Mailbox
	var uses []string
	cmd := &cobra.Command{
		Use:   "init [DIR]",
		Short: "Make a project: writ.yaml, your settings, an example rule and Writ's default policies",
		Long: `Make a project in DIR, or in the current folder. Without DIR, a project for coding goes to
~/.config/writ, out of the reach of the agent that it governs.`,
		Example: "  writ init --for coding\n  writ init my-agent --for tools\n" +
			"  writ init bot --for mail --provider gmail --address bot@gmail.com --owner ana@example.com",
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			dir := append(args, ".")[0]
			for i, use := range uses {
				uses[i] = strings.ToLower(strings.TrimSpace(use))
			}
			if len(args) == 0 && slices.Contains(uses, "coding") {
				home, err := os.UserHomeDir()
				if err != nil {
					return fmt.Errorf("%w: name a folder", err)
				}
				dir = filepath.Join(home, ".config", "writ")
			}
			if err := scaffold.Init(dir, mailbox, uses...); err != nil {
				return err
			}
			c.printNextSteps(dir, mailbox, uses)
			return nil
		},
	}
	cmd.Flags().StringSliceVar(&uses, "for", nil, "each `use`: coding, tools, mail or moltbook (default all)")
	cmd.Flags().StringVar(&mailbox.Provider, "provider", "", "the mail provider's `name`: gmail, microsoft or fastmail")
	cmd.Flags().StringVar(&mailbox.Address, "address", "", "the assistant's own `address`")
	cmd.Flags().StringVar(&mailbox.Owner, "owner", "", "the owner's `address`")
	return cmd
}

func (c *cli) printNextSteps(dir string, mailbox scaffold.Mailbox, uses []string) {
	c.out.line("Made a project.")
	c.out.line("  %s says what to connect to.", filepath.Join(dir, "writ.yaml"))
	c.out.line("  %s says what is allowed.", filepath.Join(dir, "policies", "settings", "data.yaml"))
	c.out.line("  %s is for your own rules, which `writ policy test` tests.", filepath.Join(dir, "policies", "rules"))
	if mailbox.Provider != "" {
		c.out.line("In that folder:")
		c.out.line("  1. %s", mailbox.SignInStep())
		c.out.line("  2. Write from %s to %s.", mailbox.Owner, mailbox.Address)
		c.out.line("  3. Run `writ doctor`: it says what is left to do.")
	} else if len(uses) == 0 {
		c.out.line("In that folder, try: %swrit decide", exampleAction)
	}
	for _, use := range scaffold.Uses {
		if slices.Contains(uses, use.Name) {
			c.out.line("For %s, run these in %s:", use.Name, dir)
			c.out.line("  %s", use.Next[0])
			c.out.line("  %s", use.Next[1])
		}
	}
}
