package app

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/ingress/hook"
	"github.com/writ-engine/writ/internal/operator/review"
	"github.com/writ-engine/writ/internal/sandbox"
)

// A summary looks at so many decisions, and only counts the rest. The record has them all.
const (
	maxObjections = 500
	maxAllowed    = 2000
)

// A Summary is what became of a command in a sandbox.
type Summary struct {
	Agent  string `json:"agent"`
	Run    string `json:"run"`
	Home   string `json:"home"`   // the agent's, outside
	Status int    `json:"status"` // the command's

	Allowed int `json:"allowed"`
	Held    int `json:"held"`
	Denied  int `json:"denied"`

	Destinations []Destination    `json:"destinations"` // of what was allowed
	Objections   []Objection      `json:"objections"`
	Changes      []sandbox.Change `json:"changes"`
}

// A Destination is an origin, or a tool.
type Destination struct {
	Name  string `json:"name"`
	Count int    `json:"count"`
}

// An Objection stands for the holds or denials that have the same rules and destination.
type Objection struct {
	Verdict action.Verdict `json:"verdict"`
	Count   int            `json:"count"`
	// The rest is of the latest.
	ID      string   `json:"id"`
	Action  string   `json:"action"`
	State   string   `json:"state,omitempty"` // of a hold: asked, if the host did that, or else its approval's
	Reasons []Remedy `json:"reasons"`
}

// A Remedy is a reason, and what would lift it.
type Remedy struct {
	Rule    string `json:"rule"`
	Message string `json:"message"`
	Setting string `json:"setting,omitempty"`
}

// A tally keeps the ids of a sandbox's decisions. It is safe for concurrent use.
type tally struct {
	mu         sync.Mutex
	counts     map[action.Verdict]int
	allowed    []string
	objections []action.Decision
}

// add reports whether the decision is new: a hold comes back for each like request.
func (t *tally) add(d action.Decision) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if d.Repeat && d.Verdict != action.Hold ||
		d.ID != "" && slices.ContainsFunc(t.objections, func(seen action.Decision) bool { return seen.ID == d.ID }) {
		return false
	}
	if t.counts == nil {
		t.counts = map[action.Verdict]int{}
	}
	t.counts[d.Verdict]++
	if d.Verdict == action.Allow && len(t.allowed) < maxAllowed {
		t.allowed = append(t.allowed, d.ID)
	} else if d.Verdict != action.Allow && len(t.objections) < maxObjections {
		d.Action, d.Result = nil, nil
		t.objections = append(t.objections, d)
	}
	return true
}

func (x *execution) summary(ctx context.Context, status int) *Summary {
	t := &x.tally
	s := &Summary{
		Agent: x.Agent, Run: x.run, Home: x.agentHome, Status: status,
		Destinations: []Destination{}, Objections: []Objection{},
		Changes: append(append([]sandbox.Change{}, x.box.Changes()...), x.changedSettings()...),
		Allowed: t.counts[action.Allow], Held: t.counts[action.Hold], Denied: t.counts[action.Deny],
	}
	allowed := map[string]int{}
	for _, id := range t.allowed {
		allowed[destination(x.proposed(ctx, id))]++
	}
	if rest := s.Allowed - len(t.allowed); rest > 0 {
		allowed["later ones"] = rest
	}
	for name, count := range allowed {
		s.Destinations = append(s.Destinations, Destination{name, count})
	}
	slices.SortFunc(s.Destinations, func(a, b Destination) int {
		return cmp.Or(b.Count-a.Count, cmp.Compare(a.Name, b.Name))
	})

	places := map[string]int{}
	for _, d := range t.objections {
		key, o := x.objection(ctx, d)
		if i, seen := places[key]; seen {
			o.Count += s.Objections[i].Count
			s.Objections[i] = o
		} else {
			places[key], s.Objections = len(s.Objections), append(s.Objections, o)
		}
	}
	return s
}

// objection also returns what it has in common with those that it stands for.
func (x *execution) objection(ctx context.Context, d action.Decision) (key string, o Objection) {
	proposed := x.proposed(ctx, d.ID)
	o = Objection{Verdict: d.Verdict, Count: 1, ID: d.ID, Action: cmp.Or(review.Summary(proposed), d.Kind)}
	if d.Verdict == action.Hold && d.Outcome == action.Delegated {
		o.State = "asked"
	} else if hold, err := x.Ledger.Approval(ctx, d.ID); err == nil {
		o.State = strings.Replace(hold.State, "spent", "approved", 1)
	}
	to := destination(proposed)
	key = fmt.Sprintln(d.Verdict, o.State, to)
	for _, r := range d.Reasons {
		o.Reasons, key = append(o.Reasons, Remedy{r.Rule, r.Message, x.setting(r, to)}), key+" "+r.Rule
	}
	return key, o
}

func (x *execution) proposed(ctx context.Context, id string) *action.Action {
	entry, _ := x.Ledger.Decision(ctx, id) // one that could not be recorded has no action
	return entry.Proposed
}

func destination(a *action.Action) string {
	var params struct{ URL, Server, Tool string }
	if a == nil || json.Unmarshal(a.Params, &params) != nil {
		return "unknown"
	} else if a.Kind == action.ToolCall {
		return params.Server + "__" + params.Tool
	}
	origin, _ := engine.Origin(params.URL) // a faulty URL has none
	return cmp.Or(origin, "unknown")
}

// setting says what would have allowed an action. A rule's hint is written for the agent too, and names no value.
func (x *execution) setting(r action.Reason, to string) string {
	server, _, _ := strings.Cut(to, "__")
	switch {
	case r.Rule == "domains.route" && to == "https://github.com":
		return fmt.Sprintf("add github_push to agents.%s.routes for a push, or else a route of your own", x.Agent)
	case r.Rule == "domains.origin" && strings.Contains(to, "://"):
		return fmt.Sprintf("add %q to agents.%s.origins", to, x.Agent)
	case r.Rule == "flow.send" && !hook.IsHost(server):
		return fmt.Sprintf("add %q to flow.trusted, if all that the agent reads may go to any account there", to)
	case r.Rule == "autonomy.approve":
		return fmt.Sprintf("set agents.%s.must_earn to false, and run with --guarded", x.Agent)
	case r.Limit != "":
		return fmt.Sprintf("raise limits.%s.max", r.Limit)
	}
	return r.Hint
}
