package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/writ-engine/writ/internal/agent/moltbook"
)

func (c *cli) showMemory(ctx context.Context, o opened) error {
	memory := moltbook.Memory{State: o.ledger.State(moltbook.Name, nil)}
	if len(o.args) == 1 {
		a, err := memory.Recall(ctx, o.args[0])
		if err != nil || a.Name == "" {
			return cmp.Or(err, notRemembered(o.args[0]))
		}
		c.show("exchanges", a)
		return nil
	}
	all, err := memory.Acquaintances(ctx)
	for _, a := range all {
		c.show("acquaintance", a)
	}
	if err == nil && len(all) == 0 && !c.json {
		c.out.line("It remembers nobody.")
	}
	return err
}

func notRemembered(name string) error {
	return fmt.Errorf("it remembers no agent %q: `writ moltbook memory` lists those that it does", name)
}

func (c *cli) forget(ctx context.Context, o opened) error {
	memory := moltbook.Memory{State: o.ledger.State(moltbook.Name, nil)}
	if known, err := memory.ForgetAgent(ctx, o.args[0]); err != nil || !known {
		return cmp.Or(err, notRemembered(o.args[0]))
	}
	c.confirm("forgotten", fmt.Sprintf("Forgot %q.", o.args[0]))
	return nil
}
