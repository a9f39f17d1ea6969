package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/app"
	"github.com/writ-engine/writ/internal/lazyregexp"
)

func (c *cli) createLedger(cmd *cobra.Command, p *app.Project, _ []string) error {
	made, err := p.CreateLedger(cmd.Context())
	if made {
		c.confirm("created", "Made the ledger "+p.LedgerName()+".")
	} else if err == nil {
		c.confirm("exists", "The ledger "+p.LedgerName()+" is there already, and nothing was changed.")
	}
	return err
}

// knownFlag gives a command the flag --known, which is empty only if it is absent.
func knownFlag(cmd *cobra.Command, usage string) func() (string, error) {
	flag := cmd.Flags().String("known", "", usage)
	return func() (string, error) {
		hash := strings.ToLower(strings.TrimSpace(*flag))
		if hash == "" && cmd.Flags().Changed("known") { // a script that has lost its hash must not pass
			return "", errors.New("--known is empty: give the hash that `writ log head` printed")
		}
		return hash, nil
	}
}

func (c *cli) backup(ctx context.Context, o opened) error {
	if head, err := o.ledger.Head(ctx); err == nil && head.Records == 0 { // it would push good backups out
		return fmt.Errorf("the ledger %s has no records, so nothing was backed up: is it the right one?", o.LedgerName())
	}
	chain, err := o.ledger.Backup(ctx, o.args[0])
	if err == nil {
		c.print(chain, "Backed up %d records to %s, up to %s", chain.Records, o.args[0], chain.Hash)
	}
	return err
}

func (c *cli) restoreCommand() *cobra.Command {
	cmd := command("ledger restore", nil)
	by, known := act(cmd), knownFlag(cmd, "a `hash` that must be in the backup's chain")
	cmd.RunE = c.withProject(func(cmd *cobra.Command, p *app.Project, args []string) error {
		hash, err := known()
		if err != nil {
			return err
		}
		to, err := p.LedgerAt(p.Ledger)
		if err != nil {
			return err
		}
		chain, err := ledger.Restore(cmd.Context(), ledger.Backup{Path: args[0], Known: hash}, to, *by)
		if err == nil {
			c.print(chain, "Restored %d records to %s. All that came later is forgotten: %s. So agents are stopped: "+
				"check `writ approvals list`, `writ token list` and `writ status`, and then run `writ resume`.",
				chain.Records, to, ledger.Forgotten)
		}
		return err
	})
	return cmd
}

var minutes = lazyregexp.New(`(?i)^\s*[\d.]+\s*m\s*$`)

func (c *cli) pruneCommand() *cobra.Command {
	cmd := command("ledger prune", nil)
	by, age := act(cmd), timeFlag(cmd, "older-than", "drop what is older than so long")
	cmd.RunE = c.withLedger(func(ctx context.Context, o opened) error {
		before, err := age()
		switch {
		case err != nil:
			return err
		case before.IsZero():
			return errors.New("say what to drop, such as --older-than 90d")
		case minutes.MatchString(cmd.Flag("older-than").Value.String()):
			return errors.New("--older-than counts m as minutes, which could be taken for months: write 90d, or 180s")
		case before.After(time.Now()):
			return errors.New("--older-than lies in the future, so all would be dropped: give an age, such as 90d")
		}
		pruned, err := o.ledger.Prune(ctx, before, *by)
		if err != nil {
			return fmt.Errorf("pruning ended after %d payloads, and can be repeated: %w", pruned.Dropped, err)
		}
		c.print(pruned, "Dropped %s from before %s, and kept %d still in use.",
			counted(int(pruned.Dropped), "payload"), when(before), pruned.Kept)
		return nil
	})
	return cmd
}

func (c *cli) move(ctx context.Context, o opened) error {
	to, err := o.Destination(o.args[0])
	if err != nil {
		return err
	}
	chain, err := o.ledger.Move(ctx, to)
	if err == nil {
		c.print(struct {
			ledger.Chain
			To string `json:"to"`
		}{chain, to.String()}, "Moved %d records. Now write `ledger: %s` in writ.yaml, and restart what runs.",
			chain.Records, to)
	}
	return err
}
