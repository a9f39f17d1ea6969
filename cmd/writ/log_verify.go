package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/app"
	"github.com/writ-engine/writ/internal/audit"
)

func (c *cli) verifyCommand() *cobra.Command {
	cmd := command("log verify", nil)
	known := knownFlag(cmd, "an earlier last `hash`, which must still be in the chain")
	files := cmd.Flags().StringArray("checkpoints", nil, "a `file` of signed checkpoints that must hold (repeatable)")
	keys := cmd.Flags().StringArray("key", nil, "the public `key` that signed them, or a file with it (repeatable)")
	cmd.RunE = c.withLedger(func(ctx context.Context, o opened) error {
		hash, err := known()
		if err != nil {
			return err
		} else if (len(*files) == 0) != (len(*keys) == 0) {
			return misuse(cmd, errors.New("--checkpoints and --key go together"))
		}
		heads, err := audit.ReadCheckpoints(*files, *keys)
		if err != nil {
			return err
		}
		chain, err := o.ledger.VerifyHeads(ctx, hash, heads)
		if err != nil {
			return fmt.Errorf("the record does not verify: %w", err)
		}
		result := struct {
			ledger.Chain
			Checkpoints int   `json:"checkpoints,omitempty"`
			Through     int64 `json:"through,omitempty"`
		}{Chain: chain, Checkpoints: len(heads)}
		for _, h := range heads {
			result.Through = max(result.Through, h.Records)
		}
		c.print(result, "%s", strings.TrimSpace(fmt.Sprintf("ok: %d records %s", chain.Records, chain.Hash)))
		if len(heads) > 0 && !c.json {
			c.out.line("Checkpoints that hold: %d. They cover the first %d records.", len(heads), result.Through)
		}
		return nil
	})
	return cmd
}

var errNoCheckpointKey = errors.New("writ.yaml names no key for checkpoints: " +
	"add `checkpoint_key_file: secrets/checkpoint.key`, and then run `writ log keygen`")

func (c *cli) keygenCommand() *cobra.Command {
	cmd := command("log keygen", nil)
	name := cmd.Flags().String("name", "writ", "the key's `name`, which each checkpoint shows")
	cmd.RunE = c.withProject(func(_ *cobra.Command, p *app.Project, _ []string) error {
		if p.CheckpointKeyFile == "" {
			return errNoCheckpointKey
		}
		public, err := audit.NewKey(p.CheckpointKeyFile, *name)
		if err == nil {
			c.print(struct {
				File string `json:"file"`
				Key  string `json:"public_key"`
			}{p.CheckpointKeyFile, public}, "%s", public)
		}
		return err
	})
	return cmd
}

func (c *cli) checkpoint(ctx context.Context, o opened) error {
	if o.CheckpointKeyFile == "" {
		return errNoCheckpointKey
	}
	head, err := o.ledger.Head(ctx)
	if err != nil {
		return err
	} else if head.Records == 0 {
		return errors.New("the record is empty, so there is nothing to sign yet")
	}
	signed, err := audit.Sign(o.CheckpointKeyFile, head, o.Now())
	if err != nil {
		return err
	} else if !c.json {
		c.out.printf("%s", signed)
		return nil
	}
	c.out.json(struct {
		ledger.Chain
		Checkpoint string `json:"checkpoint"`
	}{head, signed})
	return nil
}
