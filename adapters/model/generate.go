package model

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
)

const defaultMaxTokens = 512

func (s *server) describeGenerate(params action.ModelGenerateParams) (engine.Effect, error) {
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
	effect := s.effect(params.Thread, slices.Concat(texts, turnTexts(params.Turns), toolTexts(params.Tools)))
	effect.Local = s.generateQuestion(params).usage()
	return effect, nil
}

func (s *server) generateQuestion(params action.ModelGenerateParams) question {
	return question{
		system:    params.System,
		prompt:    render(params.Prompt),
		turns:     params.Turns,
		schema:    params.Schema,
		tools:     params.Tools,
		maxTokens: cmp.Or(params.MaxTokens, s.draftTokens),
	}
}

func (s *server) generate(
	ctx context.Context, p engine.Permit, params action.ModelGenerateParams,
) (engine.Result, error) {
	result, err := s.ask(ctx, p, s.generateQuestion(params))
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
