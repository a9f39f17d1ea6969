package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/audit"
)

// feedFlags are those that make `writ log` the audit feed.
type feedFlags struct {
	cmd    *cobra.Command
	reader audit.Reader
	after  string
	output string
	since  func() (time.Time, error)
}

var feedFlagNames = []string{"follow", "after", "cursor", "output", "since", "agent", "events", "payloads"}

func newFeedFlags(cmd *cobra.Command) *feedFlags {
	f, flags := &feedFlags{cmd: cmd, since: sinceFlag(cmd)}, cmd.Flags()
	flags.BoolVar(&f.reader.Follow, "follow", false, "wait for new events, until interrupted")
	flags.StringVar(&f.after, "after", "0", "begin after the event with this `seq`, or SEQ:HASH")
	flags.StringVar(&f.reader.CursorFile, "cursor", "", "keep the position in this `file`, and go on from there")
	flags.StringVar(&f.output, "output", "", "with --cursor, append JSON to this `file`: a crash then repeats nothing")
	flags.StringVar(&f.reader.Feed.Agent, "agent", "", "print only what is about the agent of this `name`")
	flags.BoolVar(&f.reader.Feed.All, "events", false, "also print all that is no decision")
	flags.BoolVar(&f.reader.Feed.Payloads, "payloads", false, "print JSON, with what agents sent and read")
	return f
}

func (f *feedFlags) given() bool { return slices.ContainsFunc(feedFlagNames, f.cmd.Flags().Changed) }

func (f *feedFlags) parse() (r audit.Reader, err error) {
	r, changed := f.reader, f.cmd.Flags().Changed
	switch {
	case changed("input"):
		return r, errors.New("--input does not go with the flags of the feed, where --payloads adds each input")
	case changed("after") && (changed("cursor") || changed("last")):
		return r, errors.New("--after goes with neither --cursor nor --last")
	case changed("cursor") && r.CursorFile == "":
		return r, errors.New("--cursor is empty")
	case changed("output") && (f.output == "" || r.CursorFile == "" || f.output == r.CursorFile):
		return r, errors.New("--output and --cursor each need a file of their own")
	}
	if r.After, err = ledger.ParseCursor(f.after); err != nil {
		return r, fmt.Errorf("--after %w", err)
	}
	r.Feed.Since, err = f.since()
	return r, err
}

func (c *cli) printFeed(ctx context.Context, o opened, f *feedFlags, last int) error {
	r, err := f.parse()
	if err != nil {
		return misuse(f.cmd, err)
	} else if f.cmd.Flags().Changed("agent") {
		if err := o.CheckAgent(ctx, o.ledger, r.Feed.Agent); err != nil {
			return err
		}
	}
	r.Ledger, r.Log, r.Last = o.ledger, c.log, last
	file := os.Stdout
	if f.output != "" {
		if file, r.Stored, err = audit.OpenOutput(f.output); err != nil {
			return err
		}
		defer file.Close() // each page was synced
		c.out.to, c.json = file, true
	}
	return r.Read(ctx, func(events []ledger.Event) error {
		for _, e := range events {
			if c.json || r.Feed.Payloads {
				c.out.json(e)
			} else {
				c.out.line("%s", eventLine(e))
			}
		}
		if c.out.err != nil {
			return exitFailed // the printer's error is told last
		} else if info, err := file.Stat(); err == nil && info.Mode().IsRegular() && r.CursorFile != "" {
			return file.Sync() // or a power cut could leave the cursor ahead of the file
		}
		return nil
	})
}

func eventLine(e ledger.Event) string {
	words := []string{fmt.Sprint(e.Seq), when(e.At), e.Type}
	add := func(label string, values ...string) {
		for _, value := range values {
			if value != "" {
				words = append(words, label+value)
			}
		}
	}
	add("", e.ID, e.Agent, e.Kind, e.Name, e.Tool, strings.Join(e.Origins, " "), string(e.Verdict))
	for _, r := range e.Reasons {
		add("", r.Rule)
	}
	for _, r := range e.Warnings {
		add("warning: ", r.Rule)
	}
	add("", string(e.Outcome), string(e.Finding))
	add("revision ", e.Revision)
	add("by ", e.By)
	if e.Note != "" {
		add("", fmt.Sprintf("%q", e.Note))
	}
	if e.Pruned {
		add("", "(pruned)")
	}
	return strings.Join(words, "  ")
}
