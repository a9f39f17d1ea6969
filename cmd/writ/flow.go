package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/app"
	"github.com/writ-engine/writ/internal/ingress/hook"
)

const flowMarks = "flow:"

func (c *cli) flowCommand() *cobra.Command {
	cmd := command("flow", c.withLedger(func(ctx context.Context, o opened) error {
		marks, err := o.ledger.RunMarks(ctx, flowMarks)
		if err == nil && len(marks) == 0 && !c.json {
			c.errs.line("No agent has a mark.")
		}
		c.printMarks(marks, "")
		return err
	}))
	end := command("flow clear", nil)
	name, by := end.Flags().String("agent", "default", "the agent's `name`"), act(end)
	conversation := end.Flags().String("conversation", "", "only those of the conversation with this `id`")
	end.RunE = c.withLedger(func(ctx context.Context, o opened) error {
		run := ""
		if end.Flags().Changed("conversation") {
			run = hook.RunPrefix + *conversation
		}
		marks, err := o.ledger.ClearRunMarks(ctx, *name, run, flowMarks, *by)
		if errors.Is(err, ledger.ErrNotFound) {
			return fmt.Errorf("%q has no such marks: `writ flow` lists them", *name)
		}
		c.printMarks(marks, "cleared: ")
		return err
	})
	cmd.AddCommand(end)
	return cmd
}

func (c *cli) printMarks(marks []ledger.RunMark, lead string) {
	for _, m := range marks {
		var read struct{ What string }
		_ = json.Unmarshal(m.Value, &read) // a user's own mark may have another shape
		who := m.Agent
		if id, isConversation := strings.CutPrefix(m.Run, hook.RunPrefix); isConversation {
			who += ", in the conversation " + id
		} else if dir, isSandbox := strings.CutPrefix(m.Run, app.SandboxPrefix+"/"); isSandbox {
			who += ", in its sandbox on /" + dir
		} else if run, isNamed := strings.CutPrefix(m.Run, app.TokenRunPrefix); isNamed {
			token, name, _ := strings.Cut(run, "/")
			who += fmt.Sprintf(", in the run %s of the token %s", name, token)
		}
		c.print(m, "%s%s: %s, from %s at %s, until %s", lead, who, strings.TrimPrefix(m.Name, flowMarks), read.What,
			when(m.At), when(m.ExpiresAt))
	}
}
