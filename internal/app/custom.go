package app

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/adapters/mcp"
	"github.com/writ-engine/writ/internal/adapters/task"
	"github.com/writ-engine/writ/internal/agent/custom"
	"github.com/writ-engine/writ/internal/config"
	"github.com/writ-engine/writ/internal/lazyregexp"
	"github.com/writ-engine/writ/internal/schema"
	"github.com/writ-engine/writ/internal/spelling"
)

const (
	defaultSteps   = 20
	mostSteps      = 1000
	mostTools      = 128
	defaultContext = 16384
	answerTokens   = 4096 // at most a quarter of the context
)

// CustomAgents returns the names of the agents in writ.yaml that have instructions.
func (p *Project) CustomAgents() []string {
	return slices.DeleteFunc(p.AgentNames(), func(name string) bool { return p.Agent(name).Instructions == "" })
}

// CustomAgent wires one of them. In a dry run its writes are decided, and then not carried out. The caller brings a
// scratch ledger for that.
func (p *Project) CustomAgent(ctx context.Context, l *ledger.Ledger, name string, dry bool) (*custom.Agent, error) {
	a, err := p.readAgent(name)
	if err != nil {
		return nil, fmt.Errorf("%s: agents.%s: %w", p.Source, name, err)
	}
	tools := toolList{pool: p.Servers(l), names: p.Agent(name).Tools, listing: p.Agent(name).ForEach.Tool}
	a.Tools = func(ctx context.Context) ([]custom.Tool, error) {
		found, err := tools.list(ctx)
		if err != nil {
			return nil, fmt.Errorf("the tools of %s: %w", name, err)
		}
		return found, nil
	}
	a.Env, err = p.agentEnv(ctx, l, name, dry, func(w *Wiring) error { return w.Faults[Model] }, task.Kinds(l)...)
	return a, err
}

func (p *Project) readAgent(name string) (a *custom.Agent, err error) {
	entry, tokens := p.Agent(name), cmp.Or(p.Model.Context, defaultContext)
	a = &custom.Agent{
		Name: name, Task: strings.TrimSpace(entry.Task), MaxSteps: *cmp.Or(entry.MaxSteps, new(defaultSteps)),
		Judge: entry.Judge, Context: tokens, AnswerTokens: cmp.Or(p.Model.DraftTokens, min(answerTokens, tokens/4)),
	}
	if a.Instructions, err = config.ReadText("instructions", entry.Instructions); err != nil {
		return nil, fmt.Errorf("%w: name a text file that says what the agent is for", err)
	}
	if each := entry.ForEach; each.Tool != "" {
		a.ForEach = &custom.ForEach{Tool: each.Tool, Items: each.Items, ID: each.ID}
		if a.ForEach.Arguments, err = p.ListingArguments(name); err != nil {
			return nil, err
		}
	} else if each.Items+each.ID != "" || each.Arguments != nil {
		return nil, errors.New("for_each names no tool: write it as {tool: tickets__list, items: tickets, id: id}")
	}
	switch {
	case a.MaxSteps < 1 || a.MaxSteps > mostSteps:
		return nil, fmt.Errorf("max_steps is %d: write a number from 1 to %d", a.MaxSteps, mostSteps)
	case entry.Schedule == "":
		return a, nil
	case a.Task == "" && a.ForEach == nil:
		return nil, errors.New("it has a schedule, but nothing to do then: add task or for_each")
	}
	a.Next, err = parseSchedule(entry.Schedule)
	return a, err
}

func parseSchedule(text string) (func(time.Time) time.Time, error) {
	schedule, err := cron.ParseStandard(text + strings.Repeat(" ", strings.Count(text, "TZ="))) // a bare zone panics
	if err == nil && schedule.Next(time.Now()).IsZero() {
		err = errors.New("that day never comes")
	}
	if err != nil {
		return nil, fmt.Errorf(`schedule is %q (%w): write five fields such as "*/15 * * * *", or "@every 15m"`, text, err)
	}
	return schedule.Next, nil
}

// A toolList finds the tools that an agent's entry names.
type toolList struct {
	pool    *mcp.Pool
	names   []string
	listing string
	checks  map[string]func(any) error // by definition
}

func (t *toolList) list(ctx context.Context) (all []custom.Tool, err error) {
	for i, name := range append(slices.Clone(t.names), t.listing) {
		found, err := t.find(ctx, strings.TrimSpace(name))
		if err != nil {
			return nil, err
		}
		for _, tool := range found {
			if !slices.ContainsFunc(all, func(other custom.Tool) bool { return other.Name == tool.Name }) {
				tool.Unlisted = i == len(t.names)
				all = append(all, tool)
			}
		}
	}
	if len(all) > mostTools {
		return nil, fmt.Errorf("they are %d, and a model is offered at most %d: list fewer", len(all), mostTools)
	}
	return all, nil
}

func (t *toolList) find(ctx context.Context, name string) (found []custom.Tool, err error) {
	server, rest, hasServer := strings.Cut(name, mcp.Separator)
	switch {
	case name == "":
		return nil, nil
	case name == custom.HTTP.Name:
		return []custom.Tool{custom.HTTP}, nil
	case !hasServer:
		return nil, fmt.Errorf("%q is none: write http, SERVER__TOOL as `writ mcp tools` lists it, or SERVER__*", name)
	}
	listing, err := t.pool.List(ctx, server)
	if err != nil {
		return nil, err
	}
	var others []string
	for _, tool := range listing.Tools {
		named := name == tool.Offer.Name || rest == tool.Name
		if others = append(others, tool.Offer.Name); named && tool.Withheld {
			return nil, fmt.Errorf("%s has changed and is withheld: see `writ mcp tools %s`", name, server)
		} else if named || rest == "*" && !tool.Withheld {
			found = append(found, t.tool(server, tool))
		}
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("there is no tool %q%s: `writ mcp tools %s` lists them", name,
			spelling.Hint(name, others), server)
	}
	return found, nil
}

func (t *toolList) tool(server string, tool mcp.Tool) custom.Tool {
	parameters, _ := json.Marshal(tool.Offer.InputSchema) // it came from JSON
	if _, known := t.checks[tool.Definition]; !known {
		if t.checks == nil {
			t.checks = map[string]func(any) error{}
		}
		t.checks[tool.Definition] = argumentCheck(string(parameters))
	}
	return custom.Tool{
		ModelTool: action.ModelTool{Name: tool.Offer.Name, Description: tool.Offer.Description, Parameters: parameters},
		Server:    server, Tool: tool.Name, Check: t.checks[tool.Definition],
	}
}

var reference = lazyregexp.New(`"\$\w*[rR]ef":`)

// argumentCheck leaves it to the server to check a schema that does not compile, one with references, which can take
// exponential time, and formats, which servers read in their own ways.
func argumentCheck(parameters string) func(any) error {
	compiled, err := schema.Compile(parameters, nil)
	if err != nil || reference.MatchString(parameters) {
		return nil
	}
	return func(arguments any) error {
		if fault, found := compiled.Check(arguments); found && !strings.HasSuffix(fault.Keyword, "format") {
			return fmt.Errorf("%s: %.300s", strings.Join(append([]string{"arguments"}, fault.Place...), "."), fault.Message)
		}
		return nil
	}
}
