package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/adapters/mcp"
)

// checkCustomAgents finds what would keep each of the user's agents from starting a task.
func (d *doctor) checkCustomAgents(ctx context.Context, l *ledger.Ledger) {
	for _, name := range d.CustomAgents() {
		check := "agent " + name
		a, err := d.CustomAgent(ctx, l, name, false)
		if d.faulty(check, err) {
			continue
		}
		tools, err := a.Tools(ctx)
		if d.faulty(check, err) {
			continue
		}
		f, ok := d.try(ctx, check, action.New(action.ModelInspect, action.ModelInspectParams{}, ""), nil, name)
		if ok {
			f.Message = fmt.Sprintf("it has its instructions, its tools (%d) and the model %s", len(tools), d.Model.Name)
		} else if a.Next == nil { // nothing waits on it, and a project need not use its example
			f.Status = Warn
		}
		d.report(f)
	}
}

// usersOf returns the user's agents that list a tool of a server, or else the gateway's usual agent.
func (d *doctor) usersOf(server string) []string {
	users := slices.DeleteFunc(d.CustomAgents(), func(name string) bool {
		entry := d.Agent(name)
		return !slices.ContainsFunc(append([]string{entry.ForEach.Tool}, entry.Tools...), func(tool string) bool {
			return strings.HasPrefix(tool, server+mcp.Separator)
		})
	})
	if len(users) == 0 {
		return []string{"default"}
	}
	return users
}
