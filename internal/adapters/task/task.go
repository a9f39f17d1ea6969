// Package task is the adapter for task.start and task.end, which put the two ends of a task in the record. The start
// gives the task's run the marks of the listing that its item came from. Nothing leaves this machine.
//
// It trusts the proposer to name that listing, so only Writ's own loop may be given these kinds. Start with [Kinds].
package task

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/adapters/typed"
)

// life is longer than a task may wait, since its model keeps all that it has read.
const life = 8 * 24 * time.Hour

const (
	startSchema = `{
		"description": "Records the start of a task. Every listed agent has this kind, and only writ run proposes it.",
		"type": "object", "additionalProperties": false, "required": ["text"],
		"properties": {
			"text": {"description": "What the agent is to do.", "type": "string"},
			"item": {"description": "The id of the item that the task is for.", "type": "string"},
			"listing": {"description": "The decision that listed the item. The run gets its marks.", "type": "string"},
			"judge": {"description": "If true, each write needs the judge's approval.", "type": "boolean"}
		}
	}`
	endSchema = `{
		"description": "Records the end of a task.",
		"type": "object", "additionalProperties": false, "required": ["status", "text"],
		"properties": {
			"status": {"description": "How it ended.", "enum": ["done", "closed", "unknown"]},
			"text": {"description": "The model's last answer, or why the task ended without one.", "type": "string"}
		}
	}`
)

// Kinds returns the two kinds.
func Kinds(l *ledger.Ledger) []engine.Kind {
	start := func(ctx context.Context, _ engine.Permit, params action.TaskStartParams) (engine.Result, error) {
		facts := []engine.Fact{{Scope: engine.ScopeRun, Name: "task", Value: params, TTL: life}}
		if params.Listing == "" {
			return engine.Result{Facts: facts}, nil
		}
		marks, err := l.MarksSetBy(ctx, params.Listing)
		if errors.Is(err, ledger.ErrNotFound) {
			return engine.Result{}, fmt.Errorf("%w: the marks of its listing are lost: %w", engine.ErrRefused, err)
		}
		for _, m := range marks {
			facts = append(facts, engine.Fact{Scope: engine.ScopeRun, Name: m.Name, Value: m.Value, TTL: life})
		}
		return engine.Result{Facts: facts}, err
	}
	end := func(context.Context, engine.Permit, action.TaskEndParams) (engine.Result, error) {
		return engine.Result{}, nil
	}
	return []engine.Kind{
		typed.Kind(action.TaskStart, startSchema, noEffect, start), typed.Kind(action.TaskEnd, endSchema, noEffect, end),
	}
}

func noEffect[P any](P) (engine.Effect, error) { return engine.Effect{}, nil }
