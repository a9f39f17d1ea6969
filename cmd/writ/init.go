package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/writ-engine/writ/internal/app"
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
			dir = app.CodingProject(home)
		}
		if err := scaffold.Init(dir, *mailbox, uses...); err != nil {
			return err
		}
		chosen := slices.DeleteFunc(slices.Clone(scaffold.Uses), func(u scaffold.Use) bool {
			return !slices.Contains(uses, u.Name) || u.Name == "mail" && mailbox.Provider != "" // that has its own steps
		})
		config, err := filepath.Abs(filepath.Join(dir, "writ.yaml"))
		flag := " --config " + config
		if len(args) == 0 { // exec and the hook find this project by themselves
			flag = ""
		}
		c.out.report("project", map[string]any{
			"Dir": dir, "Mailbox": mailbox, "Uses": chosen, "Flag": flag,
			"Keys": strings.Join(scaffold.KeyVariables(), ", "),
		})
		return err
	}
	return cmd
}
