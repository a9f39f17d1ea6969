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
	cmd := &cobra.Command{
		Use:   "upgrade [DIR]",
		Short: "Bring the project's copy of the default rules up to this binary's",
		Long: `Show how the project's copy of the default rules differs from this binary's, and with --write
bring it up to date. Your settings and your own rules are never written. While there is a file
that both you and the default have changed, --write writes nothing and exits 1.`,
		Example: "  writ policy upgrade\n  writ policy upgrade --write",
		Args:    cobra.MaximumNArgs(1),
	}
	write := cmd.Flags().Bool("write", false, "make the changes")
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
		c.printPlan(plan, !*write)
		// The defaults lean on one another: a rule that has moved into a file that stays behind would be lost.
		if slices.ContainsFunc(plan.Steps, func(s scaffold.Step) bool { return s.Change == scaffold.Conflict }) {
			const advice = "merge each file in conflict and add --keep, or add --force"
			if *write {
				return errors.New("nothing was written: " + advice)
			} else if !c.json {
				c.out.line("Nothing was written. For `writ policy upgrade --write`, %s.", advice)
			}
			return nil
		}
		if err := plan.Check(cmd.Context()); err != nil {
			return fmt.Errorf("nothing was written, since the upgraded bundle would not load: %w", err)
		}
		writes := slices.ContainsFunc(plan.Steps, scaffold.Step.Writes)
		if *write {
			if err := plan.Apply(); err != nil {
				return fmt.Errorf("the upgrade is half done: mend this, and run it again: %w", err)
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
	for _, s := range plan.Steps {
		if c.json {
			c.out.json(s)
			continue
		}
		note := map[string]string{
			scaffold.Keep:     ": you changed it, and it stays so",
			scaffold.Conflict: ": the default has changed, and yours is not as " + scaffold.Origin + " has it",
		}[s.Change]
		if s.Backup != "" {
			note = ": you changed it, and your version goes to " + s.Backup
		}
		if c.out.line("%-8s %s%s", s.Change, s.File, note); diffs {
			c.out.printf("%s", s.Diff)
		}
	}
	if len(plan.Settings) > 0 && !c.json {
		c.out.line("Your settings stay as they are. They lack these of the default's, which you may want:")
	}
	for _, setting := range plan.Settings {
		if c.json {
			c.out.json(map[string]string{"change": "setting", "default": setting})
		} else {
			c.out.line("  %s", setting)
		}
	}
}
