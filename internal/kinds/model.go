package kinds

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"github.com/writ-engine/writ/engine/action"
)

// A prompt has others' text, so none has a summary.
var model = []Kind{{
	Name: action.ModelInspect, Params: action.ModelInspectParams{}, Label: "Check the model", NoSummary: true,
	Stub: func(StubCall) []Fact { return []Fact{{"model", "inspected", action.ModelInspectResult{Name: "any"}}} },
}, {
	Name: action.ModelGenerate, Params: action.ModelGenerateParams{}, Label: "Ask the model", NoSummary: true,
	Step: generateStep,
}, {
	Name: action.ModelJudge, Params: action.ModelJudgeParams{}, Label: "Ask the judge", NoSummary: true,
	Step: judgeStep, Stub: judgeStub,
}}

func generateStep(r Record) []Field {
	answer := as[action.ModelGenerateResult](r.Result)
	fields := []Field{{"answer", answer.Text, true}}
	for _, call := range answer.Calls {
		fields = append(fields, Field{Label: "Asks for", Text: call.Name + " " + string(call.Arguments)})
	}
	return fields
}

func judgeStep(r Record) []Field {
	verdict, label := as[action.ModelJudgeResult](r.Result), "Refuses"
	if verdict.Approve {
		label = "Approves"
	} else if !r.Done {
		return nil
	}
	return []Field{{Label: label, Text: cmp.Or(verdict.Reason, "with no reason")}}
}

// judgeStub approves, unless it is given "refuse".
func judgeStub(c StubCall) []Fact {
	params := as[action.ModelJudgeParams](c.Params)
	digest := fmt.Sprintf("%x", sha256.Sum256([]byte(params.Text)))
	verdict := action.ModelJudgeResult{Approve: c.Given != "refuse", Reason: "as in the scenario", Digest: digest}
	if params.Call {
		return []Fact{{"run", "judged:" + digest, struct {
			action.ModelJudgeResult
			Call json.RawMessage `json:"call"`
		}{verdict, json.RawMessage(params.Text)}}}
	}
	if !verdict.Approve && params.Thread != "" {
		return []Fact{{"text", "verdict", verdict}, {"thread", "refusal", verdict}}
	}
	return []Fact{{"text", "verdict", verdict}}
}
