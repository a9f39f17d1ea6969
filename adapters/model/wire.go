package model

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
)

type message struct {
	Role       string     `json:"role"`
	Content    string     `json:"content"`
	ToolCalls  []toolCall `json:"tool_calls,omitempty"`
	ToolCallID string     `json:"tool_call_id,omitempty"`
	ToolName   string     `json:"tool_name,omitempty"`
}

type toolCall struct {
	ID       string           `json:"id"`
	Type     string           `json:"type"`
	Function action.ModelCall `json:"function"`
}

func (q question) messages(api string) (all []message) {
	if q.system != "" {
		all = append(all, message{Role: "system", Content: q.system})
	}
	all = append(all, message{Role: "user", Content: q.prompt})
	for i, turn := range q.turns {
		asked, results := message{Role: "assistant"}, []message{}
		for j, call := range turn.Calls {
			// Mistral's template takes only ids of nine letters and digits.
			result := message{Role: "tool", Content: fence(call.Result), ToolCallID: fmt.Sprintf("c%05d%03d", i, j)}
			if api == apiOllama {
				result.ToolName = call.Name
			} else {
				call.Arguments, _ = json.Marshal(string(call.Arguments)) // a string encodes
			}
			asked.ToolCalls = append(asked.ToolCalls, toolCall{result.ToolCallID, "function", call.ModelCall})
			results = append(results, result)
		}
		all = append(append(all, asked), results...)
	}
	return all
}

type ollamaRequest struct {
	Model    string          `json:"model"`
	Messages []message       `json:"messages"`
	Format   json.RawMessage `json:"format,omitempty"`
	Tools    []toolSpec      `json:"tools,omitempty"`
	Options  ollamaOptions   `json:"options"`

	// Ollama takes each of these for true when it is absent.
	Stream   bool `json:"stream"`
	Think    any  `json:"think,omitempty"` // false, or a level
	Truncate bool `json:"truncate"`
	Shift    bool `json:"shift"`
}

type ollamaOptions struct {
	NumCtx      int      `json:"num_ctx"`
	NumPredict  int      `json:"num_predict"`
	Temperature *float64 `json:"temperature,omitempty"`
}

func (s *server) chatOllama(ctx context.Context, p engine.Permit, q question) (answer, error) {
	request := ollamaRequest{
		Model: s.model, Messages: q.messages(apiOllama), Format: q.schema, Tools: q.toolSpecs(), Think: q.effort.think(),
		Options: ollamaOptions{NumCtx: s.context, NumPredict: q.maxTokens, Temperature: q.temperature},
	}
	var reply struct {
		Message    *assistantMessage `json:"message"`
		Done       bool              `json:"done"`
		DoneReason string            `json:"done_reason"`
	}
	if err := s.post(ctx, p, q, "/api/chat", request, &reply); err != nil {
		return answer{}, err
	}
	if reply.Message == nil {
		return answer{}, s.serverError("no message")
	}
	whole := reply.Done && (reply.DoneReason == "stop" || reply.DoneReason == "")
	return answer{assistantMessage: *reply.Message, whole: whole}, nil
}

type openAIRequest struct {
	Model           string       `json:"model"`
	Messages        []message    `json:"messages"`
	Tools           []toolSpec   `json:"tools,omitempty"`
	MaxTokens       int          `json:"max_tokens,omitempty"`
	MaxCompletion   int          `json:"max_completion_tokens,omitempty"`
	Temperature     *float64     `json:"temperature,omitempty"`
	ReasoningEffort effort       `json:"reasoning_effort,omitempty"`
	ResponseFormat  openAIFormat `json:"response_format,omitzero"`
}

type openAIFormat struct {
	Type       string       `json:"type"`
	JSONSchema openAISchema `json:"json_schema"`
}

type openAISchema struct {
	Name   string          `json:"name"`
	Schema json.RawMessage `json:"schema"`
}

func (s *server) chatOpenAI(ctx context.Context, p engine.Permit, q question) (answer, error) {
	request := openAIRequest{
		Model: s.model, Messages: q.messages(apiOpenAI), Tools: q.toolSpecs(),
		MaxTokens: q.maxTokens, Temperature: q.temperature, ReasoningEffort: q.effort.reasoningEffort(),
	}
	if q.newLimit {
		request.MaxTokens, request.MaxCompletion = 0, q.maxTokens
	}
	if q.schema != nil {
		request.ResponseFormat = openAIFormat{"json_schema", openAISchema{"answer", q.schema}}
	}
	var reply struct {
		Choices []struct {
			Message      assistantMessage `json:"message"`
			FinishReason string           `json:"finish_reason"`
		} `json:"choices"`
		Fingerprint string `json:"system_fingerprint"`
		Usage       struct {
			PromptTokens int `json:"prompt_tokens"`
		} `json:"usage"`
	}
	if err := s.post(ctx, p, q, s.version+"/chat/completions", request, &reply); err != nil {
		return answer{}, err
	}
	if len(reply.Choices) == 0 {
		return answer{}, s.serverError("no choice")
	}
	choice := reply.Choices[0]
	return answer{
		assistantMessage: choice.Message, whole: slices.Contains(finished, choice.FinishReason),
		byOllama: reply.Fingerprint == "fp_ollama", promptTokens: reply.Usage.PromptTokens,
	}, nil
}

// The finish reasons of an answer that the model ended by itself. Text Generation Inference says eos_token.
var finished = []string{"stop", "tool_calls", "eos", "eos_token"}
