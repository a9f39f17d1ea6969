package doctor

import (
	"context"
	"fmt"
	"slices"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/agent/moltbook"
	"github.com/writ-engine/writ/internal/app"
)

// checkMoltbook says nothing in a project that has neither a key nor the agent.
func (d *doctor) checkMoltbook(ctx context.Context) {
	const check = "moltbook"
	_, _, err := d.MoltbookManner()
	if !d.wiring.HasMoltbook() && slices.Contains(d.AgentNames(), moltbook.Name) {
		d.report(Finding{Check: check, Status: Warn, Message: "there is no key",
			Advice: []string{"`writ moltbook register --name NAME` makes the account"}})
	}
	if !d.wiring.HasMoltbook() || d.faulty(check, d.wiring.Faults[app.Moltbook], d.wiring.Faults[app.Model], err) {
		return
	}
	var account action.MoltbookAccount
	question := action.ModelGenerateParams{Prompt: []action.Passage{{Text: "Answer with the one word OK."}}}
	f, ok := d.try(ctx, check, action.New(action.MoltbookStatus, struct{}{}, ""), &account, moltbook.Name)
	if ok {
		f, ok = d.try(ctx, check, action.New(action.ModelInspect, action.ModelInspectParams{}, ""), nil, moltbook.Name)
	}
	if ok {
		f, ok = d.try(ctx, check, action.New(action.ModelGenerate, question, ""), nil, moltbook.Name)
	}
	switch s, err := d.engine.Agent(moltbook.Name, engine.Approve).Status(ctx); {
	case !ok:
	case err != nil:
		f.Status, f.Message = Fail, err.Error()
	case len(s.Brakes) > 0:
		f.Status, f.Message = Fail, "a brake stops its writing: "+s.Brakes[0].Cause
		f.Advice = []string{fmt.Sprintf("see to the cause, then run `writ resume --brake %s`", s.Brakes[0].Name)}
	case !account.Claimed:
		f.Status, f.Message = Fail, "the account is not claimed"
		f.Advice = []string{"`writ moltbook status` prints the claim link"}
	default:
		f.Message = fmt.Sprintf("the account is claimed, and %s answers", d.Model.Name)
	}
	d.report(f)
}
