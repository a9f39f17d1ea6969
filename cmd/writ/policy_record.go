package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/rego/inspect"
	"github.com/writ-engine/writ/internal/rego/scenario"
)

func (c *cli) recordCommand() *cobra.Command {
	cmd := command("policy record", nil)
	expect := cmd.Flags().String("expect", "", "the `verdict` that it should have had: allow, hold or deny")
	rules := cmd.Flags().StringSlice("rule", nil, "a `rule` that must be among the reasons (default: the recorded ones)")
	show := cmd.Flags().Bool("print", false, "print the test, and write no file")
	cmd.RunE = c.withLedger(func(ctx context.Context, o opened) error {
		e, err := o.ledger.Decision(ctx, o.args[0])
		if err != nil {
			return fmt.Errorf("%w: `writ log` lists them", err)
		}
		test, err := scenario.RegoTest(e, action.Verdict(*expect), *rules)
		if err != nil {
			return err
		}
		if c.useWorkingCopy(o.Project); *show {
			c.out.printf("%s", test)
		} else if err := c.addTest(ctx, o.Bundle, scenario.TestName(e.ID), test); err != nil {
			return err
		}
		c.errs.line("The test holds the action's text, and addresses and subjects from its message. " +
			"Read it before you commit it.")
		return nil
	})
	return cmd
}

// addTest writes a test into a bundle's folder, and says whether it passes.
func (c *cli) addTest(ctx context.Context, bundle, name, test string) error {
	if !isFolder(bundle) {
		return errors.New("the bundle is not a folder: name its working copy with --bundle, or use --print")
	}
	path := filepath.Join(bundle, "recorded", name+"_test.rego")
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s is there already, and nothing was written: edit or remove it", path)
	} else if err != nil {
		return err
	}
	_, err = file.WriteString(test)
	if err := errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	results, _, err := inspect.Test(ctx, os.DirFS(bundle), name, false)
	passes := err == nil && len(results) == 1 && results[0].Outcome == "pass"
	verdict := "It passes."
	if !passes {
		verdict = "It does not pass yet: `writ policy test --run " + name + "` says why."
	}
	c.print(struct {
		File   string `json:"file"`
		Passes bool   `json:"passes"`
	}{path, passes}, "Wrote %s. %s", path, verdict)
	return nil
}
