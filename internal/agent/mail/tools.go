package mail

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/agent"
)

// SearchTool is the drafter's one tool.
var SearchTool = action.ModelTool{
	Name: "web_search",
	Description: "Search the web for a public fact that the thread lacks, such as opening hours. " +
		"The query is public: give a few general words, and keep what is private in the thread.",
	Parameters: json.RawMessage(`{"type":"object","required":["query"],"properties":{"query":{"type":"string"}}}`),
}

// A turn's calls past this many are dropped.
const maxCalls = 8

// useTools proposes each call, and adds what came of it to the snapshot, where the judge will see it too.
func (r *round) useTools(
	ctx context.Context, j *job, asked action.Decision, calls []action.ModelCall, offered bool,
) error {
	p, as := &j.Data, r.Agent.InRun(j.ID).Delegate(drafter)
	var passages []action.Passage
	var notes []string
	for i, call := range calls[:min(len(calls), maxCalls)] {
		if !offered || call.Name != SearchTool.Name {
			// It has no server, so no grant could make it real. It is proposed so that the record shows its denial.
			invented := action.ToolCallParams{Tool: call.Name, Arguments: call.Arguments}
			d := as.Submit(ctx, action.New(action.ToolCall, invented, ""))
			if halted(d) {
				return r.setBack(ctx, j, d)
			}
			passages = append(passages, action.Passage{Text: "The assistant asked for a tool that it lacks, and got nothing."})
			notes = append(notes, fmt.Sprintf("the drafter invented a call of %.60q, denied in %s", call.Name, d.ID))
			continue
		}
		var arguments struct{ Query string }
		_ = json.Unmarshal(call.Arguments, &arguments) // the query is then empty, and its denial says so
		params := action.WebSearchParams{Query: arguments.Query, Thread: p.Place.Thread}
		var found action.WebSearchResult
		step := key("search", j, fmt.Sprint(p.Drafts, ".", p.Turns, ".", i))
		d, ok := agent.Do(ctx, as, action.New(action.WebSearch, params, step), &found)
		switch {
		case halted(d):
			return r.setBack(ctx, j, d)
		case ok:
			passages = append(passages, searchPassages(params.Query, found)...)
			notes = append(notes, fmt.Sprintf("searched for %.300q: %d results", params.Query, len(found.Results)))
		default:
			passages = append(passages, action.Passage{Text: "A web search could not be made, so its answer is unknown."})
			notes = append(notes, "a search was not made: "+agent.Why(d))
		}
	}
	if p.Turns >= maxTurns {
		asked.Outcome, asked.Permanent, asked.Error = action.Failed, true, "the model kept calling tools, and wrote no reply"
		return r.setBack(ctx, j, asked)
	}
	p.Snapshot, p.Notes, p.Turns = append(p.Snapshot, passages...), append(p.Notes, notes...), p.Turns+1
	_, err := j.Advance(ctx, "ready to draft with what its tools gave")
	return err
}

// searchPassages fences the query as well: the model wrote it, perhaps at a sender's bidding.
func searchPassages(query string, found action.WebSearchResult) []action.Passage {
	parts := []string{"Query: " + query}
	for _, hit := range found.Results {
		parts = append(parts, hit.Title+"\n"+hit.URL+"\n"+hit.Content)
	}
	heading := fmt.Sprintf("The assistant searched the web, and found %d results:", len(found.Results))
	if len(found.Suspended) > 0 {
		heading = "The assistant searched the web and found nothing, but some engines were not asked, so a page may exist:"
	}
	return []action.Passage{{Text: heading}, {Text: strings.Join(parts, "\n\n"), Untrusted: true}}
}
