package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/writ-engine/writ/internal/scaffold"
)

func (c *cli) initCommand() *cobra.Command {
	cmd := command("init", nil)
	var uses []string
	cmd.Flags().StringSliceVar(&uses, "for", nil, "each `use`: "+scaffold.UseNames()+" (default all)")
	mailbox := mailboxFlags(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		dir := append(args, ".")[0]
		for i, use := range uses {
			uses[i] = strings.ToLower(strings.TrimSpace(use))
		}
		if len(args) == 0 && slices.Contains(uses, "coding") {
			home, err := os.UserHomeDir()
			if err != nil {
				return fmt.Errorf("%w: name a folder", err)
			}
			dir = codingProject(home)
		}
		if err := scaffold.Init(dir, *mailbox, uses...); err != nil {
			return err
		}
		chosen := slices.DeleteFunc(slices.Clone(scaffold.Uses), func(u scaffold.Use) bool {
			return !slices.Contains(uses, u.Name)
		})
		if len(args) == 0 && slices.Contains(uses, "coding") { // the hook finds this project by itself
			chosen[0].Next[0] = strings.Replace(chosen[0].Next[0], " --config writ.yaml", "", 1)
		}
		c.out.report("project", map[string]any{"Dir": dir, "Mailbox": mailbox, "Uses": chosen})
		return nil
	}
	return cmd
}
