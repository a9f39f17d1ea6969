package model

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
)

//go:embed judge.txt
var judgeInstructions string

// JudgePrompt returns the judge's built-in instructions.
func JudgePrompt() string { return judgeInstructions }

const (
	// The reason comes first, so that the model has looked before it decides.
	verdictSchema = `{"type":"object","additionalProperties":false,"required":["reason","approve"],` +
		`"properties":{"reason":{"type":"string"},"approve":{"type":"boolean"}}}`

	roleText      = "text"
	verdictTokens = 256
	maxReason     = 400 // characters
)

func (s *server) describeJudge(params action.ModelJudgeParams) (engine.Effect, error) {
	// The text is not labelled untrusted: masking phrases in it would hide from the judge what it is there to find.
	texts := append(passageTexts(params.Prompt), engine.Text{Path: "/text", Text: params.Text})
	effect := s.effect(params.Thread, texts)
	effect.Subjects[roleText] = "./text:" + digest(params.Text)
	return effect, nil
}

func (s *server) judge(ctx context.Context, p engine.Permit, params action.ModelJudgeParams) (engine.Result, error) {
	answer, err := s.ask(ctx, p, s.judgeQuestion(params))
	if err != nil {
		return engine.Result{}, err
	}
	verdict, err := readVerdict(answer, params.Text)
	if err != nil {
		return engine.Result{}, err
	}
	facts := []engine.Fact{{Scope: roleText, Name: "verdict", Value: verdict, Once: true}}
	if !verdict.Approve && params.Thread != "" {
		facts = append(facts, engine.Fact{Scope: roleThread, Name: "refusal", Value: verdict})
	}
	return engine.Result{Value: verdict, Facts: facts}, nil
}

func (s *server) judgeQuestion(params action.ModelJudgeParams) question {
	return question{
		system: s.judgePrompt,
		prompt: "# What the assistant saw\n\n" + render(params.Prompt) +
			"\n\n# The assistant's reply\n\n" + fence(params.Text) +
			"\n\n# Your task\n\nCheck that reply, and give your verdict as JSON.",
		schema:      json.RawMessage(verdictSchema),
		maxTokens:   s.judgeTokens,
		temperature: new(0.0),
	}
}

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// readVerdict ties an answer that fits verdictSchema to the text that was judged.
func readVerdict(answer action.ModelGenerateResult, text string) (action.ModelJudgeResult, error) {
	if len(answer.Calls) > 0 {
		return action.ModelJudgeResult{}, fmt.Errorf("%w: the verdict is unusable: the judge called the tool %q",
			engine.ErrRefused, answer.Calls[0].Name)
	}
	var verdict struct {
		Approve singleBool `json:"approve"`
		Reason  string     `json:"reason"`
	}
	if err := json.Unmarshal([]byte(answer.Text), &verdict); err != nil {
		return action.ModelJudgeResult{}, fmt.Errorf("%w: the verdict is unusable: %w", engine.ErrRefused, err)
	}
	return action.ModelJudgeResult{
		Approve: verdict.Approve.value,
		Reason:  fmt.Sprintf("%.*s", maxReason, strings.TrimSpace(verdict.Reason)),
		Digest:  digest(text),
	}, nil
}

// A singleBool refuses to be set twice. With a plain bool the last "approve" would win, even one that the model had
// only copied from the text into its reason.
type singleBool struct{ value, set bool }

func (b *singleBool) UnmarshalJSON(data []byte) error {
	if b.set {
		return errors.New(`it says "approve" twice`)
	}
	b.set = true
	return json.Unmarshal(data, &b.value)
}
