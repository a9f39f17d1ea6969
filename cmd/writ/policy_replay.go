package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/policy"
	"github.com/writ-engine/writ/internal/app"
	"github.com/writ-engine/writ/internal/operator/terminal"
	"github.com/writ-engine/writ/internal/rego/replay"
)

func (c *cli) replayCommand() *cobra.Command {
	cmd := command("policy replay", nil)
	since := sinceFlag(cmd)
	from := cmd.Flags().String("from", "", "read this `file` from \"writ log export\", or - for stdin, and no ledger")
	strict := cmd.Flags().Bool("fail-on-change", false, "exit 2 if any decision changes")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		start, err := since()
		if err != nil {
			return err
		}
		p := new(app.Project)
		if p.Bundle = c.options.Bundle; *from == "" || p.Bundle == "" { // otherwise it needs no writ.yaml
			if p, err = c.load(); err != nil {
				return err
			}
			c.useWorkingCopy(p)
		}
		summary, err := c.replay(cmd.Context(), p, *from, start)
		if err != nil {
			return err
		}
		if c.json {
			summary.Caveats(c.errs.line)
		} else {
			summary.Print(c.out.line)
		}
		if *strict && summary.Changed > 0 {
			return exitDenied
		}
		return nil
	}
	return cmd
}

func (c *cli) replay(ctx context.Context, p *app.Project, from string, since time.Time) (*replay.Summary, error) {
	files, err := p.WorkingCopy(ctx)
	if err != nil {
		return nil, err
	}
	bundle, err := policy.Load(ctx, files)
	if err != nil {
		return nil, fmt.Errorf("bundle %s: %w", p.BundleName(), err)
	}
	history, done, err := c.history(ctx, p, from, since)
	if err != nil {
		return nil, err
	}
	defer done()
	summary, bar := new(replay.Summary), terminal.NewBar(os.Stderr)
	defer bar.Clear()
	err = engine.Replay(ctx, bundle, history, since, func(r engine.Replayed) error {
		if summary.Add(r); c.json && (r.Changed() || len(replay.NewWarnings(r)) > 0) {
			bar.Clear()
			c.out.json(replay.ChangeOf(r))
		}
		bar.Show(r.Nth, r.Of)
		return c.out.err
	})
	if ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	return summary, err
}

// history opens an export, or makes one on the way.
func (c *cli) history(
	ctx context.Context, p *app.Project, from string, since time.Time,
) (_ io.Reader, done func(), err error) {
	if from != "" {
		file := os.Stdin
		if from != "-" {
			file, err = os.Open(from)
		}
		return transform.NewReader(file, unicode.BOMOverride(transform.Nop)), func() { _ = file.Close() }, err
	}
	l, err := openRecord(ctx, p)
	if err != nil {
		return nil, nil, err
	}
	history, w := io.Pipe()
	go func() { w.CloseWithError(cmp.Or(l.Export(ctx, w, since), io.EOF)) }()
	return history, func() { _ = history.Close(); c.close(l) }, nil
}
