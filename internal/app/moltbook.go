package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"strings"

	platform "github.com/writ-engine/writ/adapters/moltbook"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/agent"
	"github.com/writ-engine/writ/internal/agent/moltbook"
	"github.com/writ-engine/writ/internal/config"
)

func (w *Wiring) moltbook() ([]engine.Kind, error) {
	p := w.project
	c := platform.Config{URL: p.Moltbook.URL, KeyFile: p.Moltbook.KeyFile, Key: p.MoltbookKey, Now: p.Now}
	return platform.Kinds(c, w.plain)
}

// HasMoltbook reports whether the project has a key for Moltbook, usable or not.
func (w *Wiring) HasMoltbook() bool { return !errors.Is(w.Faults[Moltbook], platform.ErrNoKey) }

// MoltbookAgent wires the Moltbook agent. In a dry run it only reads: its other requests are decided, and then not
// carried out. The caller brings a scratch ledger for that.
func (p *Project) MoltbookAgent(ctx context.Context, l *ledger.Ledger, dry bool) (*moltbook.Agent, error) {
	voice, pace, mannerErr := p.MoltbookManner()
	env, err := p.agentEnv(ctx, l, moltbook.Name, dry, func(w *Wiring) error {
		return errors.Join(w.Faults[Model], w.Faults[Moltbook], mannerErr)
	})
	if err != nil {
		return nil, err
	}
	return &moltbook.Agent{Env: env, Voice: voice, Pace: pace, Sleep: agent.Sleep}, nil
}

// A MoltbookStatus is how the account and its agent stand.
type MoltbookStatus struct {
	Account action.MoltbookAccount `json:"account,omitzero"`
	AgentStatus
}

// MoltbookStatus asks as the agent itself, so that its limits count the requests and its policy learns the answers.
// The account is known only if the decision's outcome is done.
func (p *Project) MoltbookStatus(
	ctx context.Context, l *ledger.Ledger,
) (s MoltbookStatus, d action.Decision, err error) {
	env, err := p.agentEnv(ctx, l, moltbook.Name, false, func(w *Wiring) error { return w.Faults[Moltbook] })
	if err != nil {
		return s, d, err
	}
	d, _ = agent.Do(ctx, env.Agent, action.New(action.MoltbookStatus, struct{}{}, ""), &s.Account)
	if account := &s.Account; account.Claimed {
		var me action.MoltbookAccount
		agent.Do(ctx, env.Agent, action.New(action.MoltbookMe, struct{}{}, ""), &me) // without it, the age is unknown
		account.ID, account.Name, account.Created = cmp.Or(me.ID, account.ID), cmp.Or(me.Name, account.Name), me.Created
	}
	e, engineErr := p.Engine(ctx, l)
	summary, err := l.Summary(ctx)
	if err := cmp.Or(engineErr, err); err != nil {
		return s, d, err
	}
	requests, err := tierRequests(ctx, l, summary)
	if err == nil {
		s.AgentStatus, err = p.agentStatus(ctx, e, l, moltbook.Name, requests[moltbook.Name])
		s.Pulse = summary.Pulses[moltbook.Name]
	}
	return s, d, err
}

// MoltbookManner reads what the agent talks about, and how often.
func (p *Project) MoltbookManner() (v moltbook.Voice, pace moltbook.Pace, err error) {
	m := p.Moltbook
	v.DraftTokens = p.Model.DraftTokens
	var faults [8]error
	v.Persona, faults[0] = voiceFile("persona", m.Persona, func(text string) (string, error) { return text, nil })
	v.Topics, faults[1] = voiceFile("topics", m.Topics, moltbook.Entries)
	v.Submolts, faults[2] = voiceFile("submolts", m.Submolts, moltbook.Submolts)
	v.Templates, faults[3] = voiceFile("templates", m.Templates, moltbook.Entries)
	pace.RoundEvery, faults[4] = config.Span("moltbook.round_every", cmp.Or(m.RoundEvery, "30m"))
	pace.PostEvery, faults[5] = config.Span("moltbook.post_every", cmp.Or(m.PostEvery, "4h"))
	pace.Relevance, faults[6] = score("relevance", m.Relevance, 0.7)
	pace.FamiliarRelevance, faults[7] = score("familiar_relevance", m.FamiliarRelevance, max(0, pace.Relevance-0.2))
	if err := errors.Join(faults[:]...); err != nil {
		return v, pace, fmt.Errorf("%s: %w", p.Source, err)
	}
	return v, pace, nil
}

func voiceFiles() fs.FS {
	files, _ := fs.Sub(moltbook.Files, "voice") // the name is valid
	return files
}

func voiceFile[T any](key, path string, parse func(string) (T, error)) (value T, err error) {
	builtIn, _ := fs.ReadFile(voiceFiles(), key+".txt") // it is embedded
	text, err := config.ReadText("moltbook."+key, path)
	if err != nil {
		return value, fmt.Errorf("%w, or take the key out to use the built-in text", err)
	}
	if value, err = parse(cmp.Or(text, strings.TrimSpace(string(builtIn)))); err != nil {
		return value, fmt.Errorf("moltbook.%s: %s: %w", key, path, err)
	}
	return value, nil
}

func score(key string, value *float64, absent float64) (float64, error) {
	if value == nil {
		return math.Round(absent*100) / 100, nil
	} else if *value >= 0 && *value <= 1 {
		return *value, nil
	}
	return 0, fmt.Errorf("moltbook.%s is %v: write a score from 0 to 1", key, *value)
}
