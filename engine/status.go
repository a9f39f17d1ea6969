package engine

import (
	"context"
	"errors"
	"math"
	"strings"

	"github.com/writ-engine/writ/engine/internal/store"
	"github.com/writ-engine/writ/engine/policy"
)

// A Status says where an agent stands under the current bundle.
type Status struct {
	Agent    string   `json:"agent"`
	Asked    Tier     `json:"asked"`
	Earned   Tier     `json:"earned"`
	Tier     Tier     `json:"tier"`           // the lower of the two, which it acts at
	Next     Tier     `json:"next,omitempty"` // the tier after the earned one
	Missing  []string `json:"missing"`        // what it lacks for that tier
	Progress float64  `json:"progress"`       // toward that tier, from 0 to 1
	Limits   []Quota  `json:"limits"`
	Brakes   []Brake  `json:"brakes"`
	Notes    []string `json:"notes"` // what else the rules have to say of it

	Relaxed []Relaxed `json:"relaxed,omitempty"`
}

// Relaxed is a rule or a family that the setting `enforcement` has at watch or hold.
type Relaxed struct {
	Rule string `json:"rule"`
	Mode string `json:"mode"`
}

// A Brake stops an agent's writing until [ledger.Ledger.Lift].
type Brake struct {
	Name  string `json:"name"`
	Cause string `json:"cause"`
}

// A Quota is how much is left of one limit. Of a limit per sender, recipient or thread it shows the fullest.
type Quota struct {
	Name   string  `json:"name"`
	Per    string  `json:"per"`
	Who    string  `json:"who,omitempty"`
	Window float64 `json:"window"` // seconds
	Max    float64 `json:"max"`
	Used   float64 `json:"used"`
	Left   float64 `json:"left"`
}

// Status asks data.writ.status about the agent.
func (a *Agent) Status(ctx context.Context) (Status, error) {
	var answer struct {
		Status
		Limits []struct {
			Quota
			Prefix string `json:"prefix"` // of its counters' keys
		} `json:"limits"`
	}
	answer.Status = Status{Limits: []Quota{}, Brakes: []Brake{}, Notes: []string{}}
	err := a.engine.db.Read(ctx, func(t *store.Tx) error {
		ctx, cancel := context.WithTimeout(ctx, lockedDeadline)
		defer cancel()
		eval := a.engine.bundle.Begin()
		if err := errors.Join(eval.Set("now", t.Now), eval.Set("agent", a.input(t)),
			eval.Set("facts", t.Facts(store.Scopes{Actor: a.actor}))); err != nil {
			return err
		}
		if err := eval.Ask(ctx, policy.Status, &answer); err != nil {
			return err
		}
		for _, l := range answer.Limits {
			key, used := t.Fullest(store.Counter{Key: l.Prefix, Window: l.Window})
			left := math.Round((l.Max-used)*1e6) / 1e6 // the ledger counts in millionths
			l.Who, l.Used, l.Left = strings.TrimPrefix(key, l.Prefix), used, max(0, left)
			answer.Status.Limits = append(answer.Status.Limits, l.Quota)
		}
		return nil
	})
	answer.Agent, answer.Asked = a.actor.Agent, a.tier
	return answer.Status, err
}
