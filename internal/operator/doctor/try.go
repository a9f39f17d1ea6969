package doctor

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/agent"
	"github.com/writ-engine/writ/internal/rego/load"
)

const ruleOrigin = "domains.origin"

// try carries out an action as the operator, if the named agents may take it too. Otherwise it says what is wrong.
func (d *doctor) try(ctx context.Context, check string, a action.Action, result any, agents ...string) (Finding, bool) {
	var reasons []action.Reason
	for _, name := range agents {
		reasons = append(reasons, d.objections(ctx, name, a)...)
	}
	if len(reasons) > 0 {
		return denied(check, reasons), false
	}
	decision, ok := agent.Do(ctx, d.operator, a, result)
	switch {
	case ok:
		return Finding{Check: check, Status: OK}, true
	case decision.Verdict != action.Allow:
		return denied(check, decision.Reasons), false
	}
	cause := strings.TrimPrefix(decision.Error, engine.ErrNotDone.Error()+": ")
	return Finding{Check: check, Status: Fail, Message: strings.TrimPrefix(cause, engine.ErrRefused.Error()+": ")}, false
}

// objections returns what the settings lack for an agent to take an action, and notes the origins among that.
func (d *doctor) objections(ctx context.Context, name string, a action.Action) []action.Reason {
	data, _ := json.Marshal(a) // action.New has made its params
	decision, raw := d.engine.Agent(name, engine.Approve).DecideJSON(ctx, data)
	var input struct{ Effect engine.Effect }
	_ = json.Unmarshal(raw, &input) // there is none if the engine itself denied
	var reasons []action.Reason
	for _, r := range decision.Reasons {
		if r.Rule == ruleOrigin {
			r.Hint = "" // the whole line follows at the end
			for _, origin := range input.Effect.Origins {
				if strings.Contains(r.Message, strconv.Quote(origin)) {
					d.unlisted[name] = append(d.unlisted[name], origin)
				}
			}
		}
		if r.Rule == ruleOrigin || strings.HasPrefix(r.Rule, "grants.") {
			reasons = append(reasons, r)
		}
	}
	return reasons
}

func denied(check string, reasons []action.Reason) Finding {
	f := Finding{Check: check, Status: Fail}
	var messages []string
	for _, r := range reasons {
		if message := r.Rule + ": " + r.Message; !slices.Contains(messages, message) {
			messages = append(messages, message)
		}
		if r.Hint != "" && !slices.Contains(f.Advice, r.Hint) {
			f.Advice = append(f.Advice, r.Hint)
		}
	}
	f.Message = strings.Join(messages, "; ")
	return f
}

// settings are the parts of the bundle's settings that a suggested line must keep.
type settings struct {
	Agents map[string]struct{ Origins []string }
	Tools  map[string]map[string]any
	Mail   struct {
		Signers  map[string][]string
		Internal []string
	}
}

func (d *doctor) settings() (s settings) {
	text, _ := load.Settings(d.wiring.Bundle.Files()) // the bundle has loaded
	_ = yaml.Unmarshal(text, &s)
	return s
}

// checkOrigins gives each agent one line with all that the other checks found it to lack.
func (d *doctor) checkOrigins(context.Context) {
	for _, name := range slices.Sorted(maps.Keys(d.unlisted)) {
		d.report(Finding{
			Check: "settings", Status: Fail, Message: fmt.Sprintf("the agent %s may not reach all that it needs", name),
			Setting: "agents." + name, Line: "origins: " + list(d.settings().Agents[name].Origins, d.unlisted[name]...),
		})
	}
}

// list writes the entries, and those of more that are new, as a YAML list.
func list(entries []string, more ...string) string {
	var quoted []string
	for _, entry := range slices.Concat(entries, more) {
		if !slices.Contains(quoted, strconv.Quote(entry)) {
			quoted = append(quoted, strconv.Quote(entry))
		}
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
