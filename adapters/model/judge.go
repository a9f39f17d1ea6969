package model

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
)

//go:embed judge.txt
var judgeInstructions string

//go:embed judge_call.txt
var callInstructions string

// JudgePrompt returns the judge's built-in instructions.
func JudgePrompt() string { return judgeInstructions }

const (
	// The reason comes first, so that the model has looked before it decides.
	verdictSchema = `{"type":"object","additionalProperties":false,"required":["reason","approve"],` +
		`"properties":{"reason":{"type":"string"},"approve":{"type":"boolean"}}}`

	roleText      = "text"
	verdictTokens = 256
	maxReason     = 400 // characters

	callVerdictLife = 8 * 24 * time.Hour // longer than a task may wait
)

func (s *server) describeJudge(params action.ModelJudgeParams) (engine.Effect, error) {
	// The text is not labelled untrusted: masking phrases in it would hide from the judge what it is there to find.
	texts := append(passageTexts(params.Prompt), engine.Text{Path: "/text", Text: params.Text})
	if params.Call && !json.Valid([]byte(params.Text)) {
		return engine.Effect{}, errors.New("the text of a call must be its params, as JSON")
	}
	effect := s.effect(params.Thread, texts)
	effect.Subjects[roleText], effect.Local = "./text:"+digest(params.Text), s.judgeQuestion(params).usage()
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
	if params.Call {
		judged := struct {
			action.ModelJudgeResult
			Call json.RawMessage `json:"call"`
		}{verdict, json.RawMessage(params.Text)}
		fact := engine.Fact{Scope: engine.ScopeRun, Name: "judged:" + verdict.Digest, Value: judged, TTL: callVerdictLife}
		fact.Once = true
		return engine.Result{Value: verdict, Facts: []engine.Fact{fact}}, nil
	}
	facts := []engine.Fact{{Scope: roleText, Name: "verdict", Value: verdict, Once: true}}
	if !verdict.Approve && params.Thread != "" {
		facts = append(facts, engine.Fact{Scope: roleThread, Name: "refusal", Value: verdict})
	}
	return engine.Result{Value: verdict, Facts: facts}, nil
}

func (s *server) judgeQuestion(params action.ModelJudgeParams) question {
	system, who, what := s.judgePrompt, "assistant", "reply"
	if params.Call {
		system, who, what = callInstructions, "agent", "call"
	}
	return question{
		system: system,
		prompt: fmt.Sprintf("# What the %s saw\n\n%s\n\n# The %[1]s's %[3]s\n\n%[4]s\n\n"+
			"# Your task\n\nCheck that %[3]s, and give your verdict as JSON.",
			who, render(params.Prompt), what, fence(params.Text)),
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
