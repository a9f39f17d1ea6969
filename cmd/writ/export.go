package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/app"
	"github.com/writ-engine/writ/internal/config"
)

func (c *cli) exportCommand() *cobra.Command {
	cmd := command("log export", nil)
	since := sinceFlag(cmd)
	cmd.RunE = c.withProject(func(cmd *cobra.Command, p *app.Project, args []string) error {
		from, err := since()
		if err != nil {
			return err
		}
		l, err := openRecord(cmd.Context(), p)
		if err != nil {
			return err
		}
		defer c.close(l)
		if len(args) == 0 || args[0] == "-" {
			return l.Export(cmd.Context(), c.out, from)
		}
		return replaceFile(args[0], `{"type":"history"`, 0o600, func(f *os.File) error {
			return l.Export(cmd.Context(), f, from)
		})
	})
	return cmd
}

// openRecord opens the ledger for a command that can also work from an export.
func openRecord(ctx context.Context, p *app.Project) (*ledger.Ledger, error) {
	l, err := p.OpenLedger(ctx)
	if errors.Is(err, ledger.ErrNotFound) {
		return nil, fmt.Errorf("there is no ledger at %s: where agents run, `writ log export` writes a file for "+
			"`writ policy replay --from`", p.LedgerName())
	}
	return l, err
}

func sinceFlag(cmd *cobra.Command) func() (time.Time, error) {
	return timeFlag(cmd, "since", "begin so long ago")
}

// timeFlag gives a command a flag for a time in the past, which is zero if the flag is absent.
func timeFlag(cmd *cobra.Command, name, usage string) func() (time.Time, error) {
	flag := cmd.Flags().String(name, "", usage+", such as 7d or 12h, or give a date or RFC 3339 `time`")
	return func() (time.Time, error) {
		if *flag == "" {
			return time.Time{}, nil
		}
		for _, layout := range []string{time.RFC3339, time.DateTime, time.DateOnly} {
			if at, err := time.ParseInLocation(layout, *flag, time.Local); err == nil {
				return at, nil
			}
		}
		length, err := config.Span("--"+name, *flag)
		if err != nil || length <= 0 {
			return time.Time{}, fmt.Errorf("--%s %q is no time: write 7d, 12h, 2026-12-01 or 2026-12-01T09:00:00Z",
				name, *flag)
		}
		return time.Now().Add(-length), nil
	}
}
