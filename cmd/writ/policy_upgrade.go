package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/writ-engine/writ/internal/scaffold"
	"github.com/writ-engine/writ/policies"
)

func (c *cli) upgradeCommand() *cobra.Command {
	cmd := command("policy upgrade", nil)
	write := cmd.Flags().Bool("write", false, "make the changes")
	diffs := cmd.Flags().Bool("diff", false, "show how each default file changes")
	force := cmd.Flags().Bool("force", false, "take the default in each conflict, and keep yours as FILE.orig")
	keep := cmd.Flags().Bool("keep", false, "settle each conflict with your version, such as after you merged it")
	cmd.MarkFlagsMutuallyExclusive("force", "keep")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		_, dir, err := c.bundleFolder(args)
		if err != nil {
			return err
		}
		onConflict := scaffold.Conflict
		if *force {
			onConflict = scaffold.Replace
		} else if *keep {
			onConflict = scaffold.Keep
		}
		plan, err := scaffold.Compare(dir, policies.FS(), onConflict)
		if err != nil {
			return err
		}
		c.printPlan(plan, *diffs)
		// The defaults lean on one another: a rule that has moved into a file that stays behind would be lost.
		if slices.ContainsFunc(plan.Steps, func(s scaffold.Step) bool { return s.Change == scaffold.Conflict }) {
			const advice = "make the changes that --diff shows to each file in conflict and add --keep, or add --force"
			if *write {
				return errors.New("nothing was written: " + advice)
			} else if !c.json {
				c.out.line("Nothing was written. For `writ policy upgrade --write`, %s.", advice)
			}
			return nil
		}
		if err := plan.Check(cmd.Context()); err != nil {
			return fmt.Errorf("nothing was written, since %w", err)
		}
		writes := plan.Writes()
		if *write && writes {
			if err := plan.Apply(); err != nil {
				return fmt.Errorf("the upgrade is half done: fix this, and run it again: %w", err)
			}
		}
		switch {
		case c.json:
		case writes && *write:
			c.out.line("Upgraded. `writ policy test` and `writ policy replay` show what that does.")
		case writes:
			c.out.line("Nothing was written: `writ policy upgrade --write` does that.")
		default:
			c.out.line("The rules are up to date.")
		}
		return nil
	}
	return cmd
}

func (c *cli) printPlan(plan *scaffold.Plan, diffs bool) {
	if c.json {
		for _, s := range plan.Steps {
			c.out.json(s)
		}
		for _, setting := range plan.Settings {
			c.out.json(map[string]string{"change": "setting", "default": setting})
		}
		return
	}
	inBase := map[string]int{} // by change, the steps that concern no file of the user's
	for _, s := range plan.Steps {
		if s.Why == "" {
			inBase[s.Change]++
		}
	}
	c.out.report("plan", struct {
		*scaffold.Plan
		InBase map[string]int
		Diffs  bool
	}{plan, inBase, diffs})
}
