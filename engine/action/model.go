package action

import "encoding/json"

// The kinds of the model adapter. None of them writes. Each may name the thread that it is made for, so that policy
// can read that thread's facts.
const (
	ModelInspect  = "model.inspect"  // asks the server about the configured model and sends no prompt
	ModelGenerate = "model.generate" // asks for a text
	ModelJudge    = "model.judge"    // asks for a verdict on a text
)

// A Passage is one part of a prompt. The adapter puts an untrusted one in a fence that it cannot close.
type Passage struct {
	Text      string `json:"text"`
	Untrusted bool   `json:"untrusted,omitempty"`
}

// ModelInspectParams are the params of [ModelInspect].
type ModelInspectParams struct {
	Thread string `json:"thread,omitempty"`
}

// ModelInspectResult is what the server said of the model. Policy reads it as the fact "inspected" of the subject
// "model".
type ModelInspectResult struct {
	Name   string `json:"name"`
	Remote bool   `json:"remote"` // the server would forward prompts to another host
}

// ModelGenerateParams are the params of [ModelGenerate].
type ModelGenerateParams struct {
	System    string          `json:"system,omitempty"`
	Prompt    []Passage       `json:"prompt"`
	Turns     []ModelTurn     `json:"turns,omitempty"`  // what followed the prompt, oldest first
	Schema    json.RawMessage `json:"schema,omitempty"` // a JSON Schema that the answer must fit
	Tools     []ModelTool     `json:"tools,omitempty"`  // not together with Schema
	MaxTokens int             `json:"max_tokens,omitempty"`
	Thread    string          `json:"thread,omitempty"`
}

// A ModelTool is something that the model may ask for. The adapter only reports that it did.
type ModelTool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"` // a JSON Schema
}

// A ModelCall is the model's wish to use a tool, which need not be one that it was offered.
type ModelCall struct {
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"` // an object, unchecked
}

// A ModelTurn is the calls that the model made in one answer, each with what came of it.
type ModelTurn struct {
	Calls []AnsweredCall `json:"calls"`
}

// An AnsweredCall is an earlier call. The adapter gives the model its result as a tool message, in a fence.
type AnsweredCall struct {
	ModelCall
	Result string `json:"result"`
}

// ModelGenerateResult is a whole answer, never cut off or outside its schema. It has either a text or calls. After
// turns it may have neither.
type ModelGenerateResult struct {
	Text  string      `json:"text"`
	Calls []ModelCall `json:"calls,omitempty"`
}

// ModelJudgeParams are the params of [ModelJudge]. The judge's instructions are the adapter's, not the proposer's.
type ModelJudgeParams struct {
	Prompt []Passage `json:"prompt"`         // what the drafter saw
	Text   string    `json:"text"`           // the exact text to judge
	Call   bool      `json:"call,omitempty"` // the text is no reply, but the params of a call, as JSON
	Thread string    `json:"thread,omitempty"`
}

// ModelJudgeResult is the judge's verdict. Policy reads it as the fact "verdict" of the subject "text", which is
// "./text:" + Digest, and the first one in a run stands. A refusal is also the thread's fact "refusal". The verdict
// on a call is the run's fact "judged:" + Digest instead, which also has the call's params as "call".
type ModelJudgeResult struct {
	Approve bool   `json:"approve"`
	Reason  string `json:"reason"`
	Digest  string `json:"digest"` // SHA-256 of the text, in hex
}
