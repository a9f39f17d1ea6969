package model

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
)

const defaultMaxTokens = 512

// A generator is the adapter for model.generate.
type generator struct{ *server }

func (g generator) Describe(_ context.Context, a action.Action) (engine.Effect, error) {
	var params action.ModelGenerateParams
	if err := json.Unmarshal(a.Params, &params); err != nil {
		return engine.Effect{}, fmt.Errorf("params of %s: %w", a.Kind, err)
	}
	var texts []engine.Text
	if params.System != "" {
		texts = append(texts, engine.Text{Path: "/system", Text: params.System})
	}
	texts = append(texts, passageTexts(params.Prompt)...)
	if params.Schema != nil {
		if len(params.Tools) > 0 {
			return engine.Effect{}, errors.New("a schema leaves the model no way to call a tool: give schema or tools")
		}
		if _, err := compileSchema(params.Schema); err != nil {
			return engine.Effect{}, err
		}
		texts = append(texts, engine.Text{Path: "/schema", Text: string(params.Schema)})
	}
	tools, err := toolTexts(params.Tools)
	if err != nil {
		return engine.Effect{}, err
	}
	return g.effect(params.Thread, append(texts, tools...)), nil
}

func (g generator) Execute(ctx context.Context, p engine.Permit) (engine.Result, error) {
	var params action.ModelGenerateParams
	if err := p.Use(action.ModelGenerate, &params); err != nil {
		return engine.Result{}, err
	}
	result, err := g.ask(ctx, p, question{
		system:    params.System,
		prompt:    render(params.Prompt),
		schema:    params.Schema,
		tools:     params.Tools,
		maxTokens: cmp.Or(params.MaxTokens, g.draftTokens),
	})
	if err != nil {
		return engine.Result{}, err
	}
	err = checkNoMarker(result.Text)
	for _, call := range result.Calls { // a search query leaves the machine too
		err = cmp.Or(err, checkNoMarker(string(call.Arguments)))
	}
	if err != nil {
		return engine.Result{}, err
	}
	return engine.Result{Value: result}, nil
}
