package store

import (
	"slices"
	"time"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/plainjson"
)

// Record appends a decision to the chain, and to the indexes by which it is browsed.
func (t *Tx) Record(r DecisionRecord) {
	d, input := r.Decision, r.Input
	r.Input = nil // an encoder would read all of it again
	body, err := plainjson.Marshal(r)
	if t.Fail(err); err == nil && input != nil {
		body = slices.Concat(body[:len(body)-1], []byte(`,"input":`), input, []byte("}"))
	}
	t.appendJSON(TypeDecision, d.ID, body)
	t.Exec(`INSERT INTO runs VALUES (?, ?, (SELECT seq FROM head), ?)`, r.Owner, d.Run, d.Kind)
	for _, rule := range ListedUnder(d) {
		t.Exec(`INSERT INTO listing VALUES (?, ?, ?, (SELECT seq FROM head))`, d.Agent, d.Verdict, rule)
		t.Exec(`INSERT INTO counts VALUES (0, ?2, ?3, ?4, 1), ((SELECT at - at % ?1 FROM head), ?2, ?3, ?4, 1)
			ON CONFLICT (hour, agent, verdict, rule) DO UPDATE SET count = counts.count + 1`,
			time.Hour.Microseconds(), d.Agent, d.Verdict, rule)
	}
}

// Watched stands before a rule's name in the indexes, where it is among a decision's warnings.
const Watched = "watch:"

// ListedUnder returns the rules under which a decision is indexed. The first is the empty one.
func ListedUnder(d action.Decision) []string {
	rules := []string{""}
	for _, reason := range d.Reasons {
		if !slices.Contains(rules, reason.Rule) {
			rules = append(rules, reason.Rule)
		}
	}
	for _, warning := range d.Warnings {
		if !slices.Contains(rules, Watched+warning.Rule) {
			rules = append(rules, Watched+warning.Rule)
		}
	}
	return rules
}
