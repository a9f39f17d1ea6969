package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/writ-engine/writ/engine/policy"
	"github.com/writ-engine/writ/internal/rego/suggest"
)

func (c *cli) suggestCommand() *cobra.Command {
	cmd := command("policy suggest", nil)
	since := sinceFlag(cmd)
	cmd.RunE = c.withLedger(func(ctx context.Context, o opened) error {
		start, err := since()
		if err != nil {
			return err
		}
		c.useWorkingCopy(o.Project)
		files, err := o.WorkingCopy(ctx)
		if err != nil {
			return err
		}
		bundle, err := policy.Load(ctx, files)
		if err != nil {
			return fmt.Errorf("bundle %s: %w", o.BundleName(), err)
		}
		report, err := suggest.FromRecord(ctx, o.ledger, bundle.Files(), start)
		if err == nil && !c.json {
			report.Print(c.out.line)
		} else if err == nil {
			for _, s := range report.Suggestions {
				c.out.json(s)
			}
		}
		return err
	})
	return cmd
}
