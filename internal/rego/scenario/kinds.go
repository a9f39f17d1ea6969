package scenario

import (
	"cmp"
	"context"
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
	"github.com/writ-engine/writ/adapters/search"
	"github.com/writ-engine/writ/adapters/web"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/policy"
	"github.com/writ-engine/writ/internal/adapters/stub"
	"github.com/writ-engine/writ/internal/adapters/task"
	"github.com/writ-engine/writ/internal/adapters/toolcall"
	"github.com/writ-engine/writ/internal/app"
	"github.com/writ-engine/writ/internal/kinds"
)

// kinds returns every kind of the scenario. Only those that read its scratch files keep their own Execute.
func (p *play) kinds(bundle *policy.Bundle) ([]engine.Kind, error) {
	client := &egress.Client{Keyring: new(egress.Keyring)}
	c := p.project
	p.given = map[string]any{}
	mail, mailErr := p.openMailbox(client)
	board, boardErr := p.openPlatform(client)
	models, modelErr := model.Kinds(model.Config{URL: cmp.Or(c.Model.URL, "http://127.0.0.1:11434"), Name: "any"}, client)
	searches, searchErr := search.Kinds(search.Config{URL: cmp.Or(c.Search.URL, "http://127.0.0.1:8888")}, client)
	days, daysErr := calendar.Kinds(calendar.Config{
		Sources: []calendar.Source{{File: filepath.Join(p.dir, "none")}}, Zone: time.UTC,
	}, client)
	if err := errors.Join(mailErr, modelErr, searchErr, boardErr, daysErr); err != nil {
		return nil, err
	}

	all := slices.Concat(web.Kinds(client), mail, models, searches, board, days, task.Kinds(nil))
	for i, k := range all {
		if !kinds.Find(k.Name).RunsInScenario {
			all[i].Adapter = stubAdapter{k.Adapter.Describe, p}
		}
	}
	call := func(ctx context.Context, a action.Action) (engine.Effect, error) {
		return toolcall.Describer{Lookup: app.ToolLookup(bundle)}.Describe(ctx, a, toolcall.Place{Dir: p.dir})
	}
	all = append(all, engine.Kind{Name: action.ToolCall, Schema: toolcall.Schema, Adapter: stubAdapter{call, p}})
	for name, own := range p.Kinds {
		if slices.ContainsFunc(all, func(k engine.Kind) bool { return k.Name == name }) {
			return nil, fmt.Errorf("%s is a kind of Writ's, which describes it itself: take it out of kinds", name)
		}
		all = append(all, engine.Kind{Name: name, Schema: `{"type": "object"}`, Adapter: stubAdapter{own.describe, p}})
	}
	return all, nil
}

// A stubAdapter describes an action as its adapter does. It carries nothing out, and reports what the adapter would
// have observed if all had gone well.
type stubAdapter struct {
	stub.Adapter
	play *play
}

func (s stubAdapter) Execute(ctx context.Context, permit engine.Permit) (r engine.Result, err error) {
	a, observe := action.Action{Kind: permit.Kind()}, kinds.Find(permit.Kind()).Stub
	if err := permit.Use(a.Kind, &a.Params); err != nil || observe == nil {
		return r, err
	}
	effect, err := s.Describe(ctx, a)
	for _, f := range observe(kinds.StubCall{Params: a.Params, Subjects: effect.Subjects, Given: s.play.given[a.Kind]}) {
		r.Facts = append(r.Facts, engine.Fact{Scope: f.Scope, Name: f.Name, Value: f.Value})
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
