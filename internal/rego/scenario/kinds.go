package scenario

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/writ-engine/writ/adapters/calendar"
	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/adapters/model"
	"github.com/writ-engine/writ/adapters/moltbook"
	"github.com/writ-engine/writ/adapters/search"
	"github.com/writ-engine/writ/adapters/web"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/policy"
	"github.com/writ-engine/writ/internal/adapters/toolcall"
)

// kinds returns every kind of the scenario. Only the two that read its scratch Maildir keep their own Execute.
func (p *play) kinds(bundle *policy.Bundle) ([]engine.Kind, error) {
	client := &egress.Client{Keyring: new(egress.Keyring)}
	c := p.project
	mail, mailErr := p.openMailbox(client)
	models, modelErr := model.Kinds(model.Config{URL: cmp.Or(c.Model.URL, "http://127.0.0.1:11434"), Name: "any"}, client)
	searches, searchErr := search.Kinds(search.Config{URL: cmp.Or(c.Search.URL, "http://127.0.0.1:8888")}, client)
	board, boardErr := moltbook.Kinds(moltbook.Config{
		URL: c.Moltbook.URL, Key: strings.Repeat("none", 8), KeyFile: filepath.Join(p.dir, "none"),
	}, client)
	days, daysErr := calendar.Kinds(calendar.Config{
		Sources: []calendar.Source{{File: filepath.Join(p.dir, "none")}}, Zone: time.UTC,
	}, client)
	if err := errors.Join(mailErr, modelErr, searchErr, boardErr, daysErr); err != nil {
		return nil, err
	}

	kinds := slices.Concat(web.Kinds(client), mail, models, searches, board, days)
	for i, k := range kinds {
		if k.Name != action.MailRead && k.Name != action.MailAdmit {
			kinds[i].Adapter = pretence{k.Adapter.Describe, p}
		}
	}
	call := func(ctx context.Context, a action.Action) (engine.Effect, error) {
		return toolcall.Describer{Bundle: bundle}.Describe(ctx, a, toolcall.Place{Dir: p.dir})
	}
	kinds = append(kinds, engine.Kind{Name: action.ToolCall, Schema: toolcall.Schema, Adapter: pretence{call, p}})
	for name, own := range p.Kinds {
		if slices.ContainsFunc(kinds, func(k engine.Kind) bool { return k.Name == name }) {
			return nil, fmt.Errorf("%s is a kind of Writ's, which describes it itself: take it out of kinds", name)
		}
		kinds = append(kinds, engine.Kind{Name: name, Schema: `{"type": "object"}`, Adapter: pretence{own.describe, p}})
	}
	return kinds, nil
}

// A pretence describes an action as its adapter does. It carries nothing out, and reports what the adapter would have
// observed if all had gone well.
type pretence struct {
	describe func(context.Context, action.Action) (engine.Effect, error)
	play     *play
}

func (f pretence) Describe(ctx context.Context, a action.Action) (engine.Effect, error) {
	return f.describe(ctx, a)
}

func (f pretence) Execute(ctx context.Context, permit engine.Permit) (r engine.Result, err error) {
	a := action.Action{Kind: permit.Kind()}
	if err := permit.Use(a.Kind, &a.Params); err != nil {
		return r, err
	}
	observe := func(scope, name string, value any) {
		r.Facts = append(r.Facts, engine.Fact{Scope: scope, Name: name, Value: value})
	}
	switch p := f.play; a.Kind {
	case action.ModelInspect:
		observe("model", "inspected", action.ModelInspectResult{Name: "any"})
	case action.ModelJudge:
		var params action.ModelJudgeParams
		err = json.Unmarshal(a.Params, &params)
		verdict := action.ModelJudgeResult{
			Approve: !p.mailbox.refuse, Reason: "as in the scenario",
			Digest: fmt.Sprintf("%x", sha256.Sum256([]byte(params.Text))),
		}
		if observe("text", "verdict", verdict); !verdict.Approve && params.Thread != "" {
			observe("thread", "refusal", verdict)
		}
	case action.MoltbookStatus:
		observe(engine.ScopeAgent, "claimed", true)
		observe(engine.ScopeAgent, "name", accountName)
	case action.MoltbookMe:
		observe(engine.ScopeAgent, "created", p.Start.Add(-time.Duration(p.AccountAge)))
	case action.MoltbookRead:
		observe(engine.ScopeRun, "item", p.platform.item)
	case action.MoltbookPost, action.MoltbookComment:
		var effect engine.Effect
		effect, err = f.describe(ctx, a)
		observe(engine.ScopeAgent, "settled", settlement{Write: effect.Subjects["write"]})
	}
	return r, err
}

// A standIn is what a scenario says of a kind whose adapter is not in this binary.
type standIn struct {
	Writes                     bool
	Origins, Recipients, Prose []string
}

func (s standIn) describe(_ context.Context, a action.Action) (engine.Effect, error) {
	effect := engine.Effect{Writes: s.Writes}
	for _, url := range s.Origins {
		origin, err := engine.Origin(url)
		if err != nil {
			return effect, fmt.Errorf("the origin %q under kinds: %w", url, err)
		}
		effect.Origins = append(effect.Origins, origin)
	}
	var params any
	err := json.Unmarshal(a.Params, &params)
	for _, text := range toolcall.Texts("", params) {
		param, _, _ := strings.Cut(text.Path[1:], "/")
		if slices.Contains(s.Recipients, param) {
			effect.Recipients = append(effect.Recipients, strings.ToLower(text.Text))
		}
		text.Prose = slices.Contains(s.Prose, param)
		effect.Texts = append(effect.Texts, text)
	}
	return effect, err
}
