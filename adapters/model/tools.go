package model

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/lazyregexp"
)

const (
	maxCalls     = 32
	maxCallName  = 64        // characters
	maxArguments = 256 << 10 // bytes of an object
	maxRaw       = 500       // characters of anything else
)

// toolTexts gives the tools' strings, all of which the model reads.
func toolTexts(tools []action.ModelTool) (texts []engine.Text) {
	for i, tool := range tools {
		path := fmt.Sprintf("/tools/%d/", i)
		texts = append(texts,
			engine.Text{Path: path + "name", Text: tool.Name},
			engine.Text{Path: path + "description", Text: tool.Description},
			engine.Text{Path: path + "parameters", Text: string(tool.Parameters)})
	}
	return texts
}

func turnTexts(turns []action.ModelTurn) (texts []engine.Text) {
	for i, turn := range turns {
		for j, call := range turn.Calls {
			path := fmt.Sprintf("/turns/%d/calls/%d/", i, j)
			texts = append(texts,
				engine.Text{Path: path + "name", Text: call.Name},
				engine.Text{Path: path + "arguments", Text: string(call.Arguments)},
				engine.Text{Path: path + "result", Text: call.Result, Untrusted: true})
		}
	}
	return texts
}

// A toolSpec is a tool as both APIs take it.
type toolSpec struct {
	Type     string           `json:"type"`
	Function action.ModelTool `json:"function"`
}

func (q question) toolSpecs() []toolSpec {
	var toolSpecs []toolSpec
	for _, tool := range q.tools {
		toolSpecs = append(toolSpecs, toolSpec{"function", tool})
	}
	return toolSpecs
}

// An assistantMessage is the model's message as both APIs give it.
type assistantMessage struct {
	Content content `json:"content"`

	// Reasoning that the server has set apart, under each name in use. It is never returned.
	Thinking         string `json:"thinking"`
	Reasoning        string `json:"reasoning"`
	ReasoningContent string `json:"reasoning_content"`

	ToolCalls []struct {
		Function action.ModelCall `json:"function"`
	} `json:"tool_calls"`
}

// A content is a string, or a list of parts. Of those only text counts, so a part with reasoning is dropped.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	var parts []struct{ Type, Text string }
	if json.Unmarshal(data, &parts) != nil {
		return json.Unmarshal(data, (*string)(c))
	}
	for _, part := range parts {
		if part.Type == "text" {
			*c += content(part.Text)
		}
	}
	return nil
}

// calls returns the first calls, bounded in size. Whether a tool exists is not asked here: an invented one is for
// policy to deny and for the record to show.
func (m assistantMessage) calls() []action.ModelCall {
	var calls []action.ModelCall
	for _, call := range m.ToolCalls[:min(len(m.ToolCalls), maxCalls)] {
		calls = append(calls, action.ModelCall{
			Name:      fmt.Sprintf("%.*s", maxCallName, call.Function.Name),
			Arguments: asObject(call.Function.Arguments),
		})
	}
	return calls
}

// asObject reads arguments, which Ollama gives as JSON and the other API as JSON inside a string. What is no object,
// or too large a one, becomes {"raw": "its beginning"}.
func asObject(arguments []byte) json.RawMessage {
	var inner string
	if json.Unmarshal(arguments, &inner) == nil { // null too, which leaves it empty
		arguments = []byte(inner)
	}
	arguments = bytes.TrimSpace(arguments)
	switch {
	case len(arguments) == 0:
		return json.RawMessage("{}")
	case arguments[0] == '{' && len(arguments) <= maxArguments && json.Valid(arguments):
		return arguments
	}
	wrapped, _ := json.Marshal(map[string]string{"raw": fmt.Sprintf("%.*s", maxRaw, arguments)}) // a string encodes
	return wrapped
}

// How servers say that they or the model cannot do tools, or that a call could not be parsed. Ollama passes on some of
// its parsers' errors as they are.
var toolFault = lazyregexp.New(`(?i)\btools?\b|tool_c|function.call|--jinja|` +
	`failed to parse|xml syntax error|invalid character|unexpected end of json`)

func failsAtTools(resp egress.Response) bool {
	switch resp.Status {
	case http.StatusBadRequest, http.StatusUnprocessableEntity,
		http.StatusInternalServerError, http.StatusNotImplemented:
		return toolFault.MatchString(errorText(resp.Body))
	}
	return false
}
