package main

import (
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/writ-engine/writ/internal/scaffold"
)

func (c *cli) initCommand() *cobra.Command {
	var mailbox scaffold.Mailbox
	cmd := &cobra.Command{
		Use:     "init [DIR]",
		Short:   "Make a project: writ.yaml, the default policies, examples, personas, a CI workflow and a .gitignore",
		Example: "  writ init my-agent\n  writ init bot --provider gmail --address bot@gmail.com --owner ana@example.com",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			dir := append(args, ".")[0]
			if err := scaffold.Init(dir, mailbox); err != nil {
				return err
			}
			c.out.line("Made a project.")
			c.out.line("  %s says what to connect to.", filepath.Join(dir, "writ.yaml"))
			c.out.line("  %s says what is allowed.", filepath.Join(dir, "policies", "settings", "data.yaml"))
			c.out.line("  %s has tests of it, which `writ policy test` runs.", filepath.Join(dir, "scenarios"))
			if mailbox.Provider == "" {
				c.out.line("In that folder, try: %swrit decide", exampleAction)
			} else {
				c.out.line("In that folder:")
				c.out.line("  1. %s", mailbox.SignInStep())
				c.out.line("  2. Write from %s to %s.", mailbox.Owner, mailbox.Address)
				c.out.line("  3. Run `writ doctor`: it says what is left to do.")
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&mailbox.Provider, "provider", "", "the mail provider's `name`: gmail, microsoft or fastmail")
	cmd.Flags().StringVar(&mailbox.Address, "address", "", "the assistant's own `address`")
	cmd.Flags().StringVar(&mailbox.Owner, "owner", "", "the owner's `address`")
	return cmd
}
