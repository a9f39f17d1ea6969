// Package modeltest is a scripted model server for the demo and for tests. It speaks Ollama's /api/tags and /api/chat
// and the OpenAI-compatible /v1/chat/completions, and it answers with exactly what its script says.
//
// Fill in a [Server] and serve it on loopback. The product links this package, so it must not import testing.
package modeltest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
)

// A Request is one chat request as the model would read it.
type Request struct {
	System, Prompt string
	Judge          bool     // the answer's schema has the property "approve"
	Tools          []string // the names of those offered
	Results        []string // the tool messages
}

// A Call is the model's wish to use a tool. Arguments is JSON text.
type Call struct{ Name, Arguments string }

// A Server is an [http.Handler] that has one model. Set its fields before it serves.
type Server struct {
	Model   string               // its name; a bare name means :latest, and any other model is not found
	Remote  bool                 // list the model as one that is forwarded to another host
	Answer  func(Request) string // the script, which may be called concurrently; nil answers with nothing
	Calls   func(Request) []Call // asked first, whether or not tools are offered; no calls leaves it to Answer
	NoTools bool                 // refuse a request that offers tools, as Ollama does for a model without the capability

	mu       sync.Mutex
	requests []Request
}

// Requests returns the chat requests seen so far, oldest first. It is safe for concurrent use.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

type object = map[string]any

type message struct {
	Role      string   `json:"role"`
	Content   string   `json:"content"`
	ToolCalls []object `json:"tool_calls,omitempty"`
}

// ServeHTTP answers one call of either API.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	status, body := s.route(r)
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // it fails only when the client has left
}

func (s *Server) route(r *http.Request) (int, object) {
	switch r.Method + " " + r.URL.Path {
	case "GET /api/tags":
		model := object{"name": tagged(s.Model), "model": tagged(s.Model)}
		if s.Remote {
			model["remote_model"], model["remote_host"] = s.Model, "https://models.example"
		}
		return http.StatusOK, object{"models": []object{model}}
	case "POST /api/chat":
		return s.chat(r, s.ollamaReply)
	case "POST /v1/chat/completions":
		return s.chat(r, s.openAIReply)
	}
	return http.StatusNotFound, object{"error": "no such route"}
}

func (s *Server) ollamaReply(text string, calls []Call) object {
	m := message{Role: "assistant", Content: text}
	for _, call := range calls {
		var arguments any = call.Arguments // what is not JSON can only go as a string
		if json.Valid([]byte(call.Arguments)) {
			arguments = json.RawMessage(call.Arguments)
		}
		m.ToolCalls = append(m.ToolCalls, object{"function": object{"name": call.Name, "arguments": arguments}})
	}
	return object{"model": s.Model, "message": m, "done": true, "done_reason": "stop"}
}

func (s *Server) openAIReply(text string, calls []Call) object {
	m, finish := message{Role: "assistant", Content: text}, "stop"
	for i, call := range calls {
		finish = "tool_calls"
		m.ToolCalls = append(m.ToolCalls, object{
			"id": fmt.Sprint("call_", i), "type": "function",
			"function": object{"name": call.Name, "arguments": call.Arguments},
		})
	}
	return object{"model": s.Model, "choices": []object{{"message": m, "finish_reason": finish}}}
}

// A chatBody is what the script needs from a request of either API.
type chatBody struct {
	Model          string          `json:"model"`
	Messages       []message       `json:"messages"`
	Format         json.RawMessage `json:"format"`
	ResponseFormat json.RawMessage `json:"response_format"`
	Tools          []struct {
		Function struct {
			Name string `json:"name"`
		} `json:"function"`
	} `json:"tools"`
}

func (s *Server) chat(r *http.Request, reply func(string, []Call) object) (int, object) {
	var body chatBody
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
		return http.StatusBadRequest, object{"error": err.Error()}
	}
	request := body.request()
	s.mu.Lock()
	s.requests = append(s.requests, request)
	s.mu.Unlock()

	if tagged(body.Model) != tagged(s.Model) {
		return http.StatusNotFound, object{"error": fmt.Sprintf("model %q not found", body.Model)}
	}
	if s.NoTools && len(request.Tools) > 0 {
		return http.StatusBadRequest, object{"error": tagged(s.Model) + " does not support tools"}
	}
	if s.Calls != nil {
		if calls := s.Calls(request); len(calls) > 0 {
			return http.StatusOK, reply("", calls)
		}
	}
	if s.Answer == nil {
		return http.StatusOK, reply("", nil)
	}
	return http.StatusOK, reply(s.Answer(request), nil)
}

func (b chatBody) request() Request {
	r := Request{Judge: strings.Contains(string(b.Format)+string(b.ResponseFormat), `"approve"`)}
	for _, tool := range b.Tools {
		r.Tools = append(r.Tools, tool.Function.Name)
	}
	for _, m := range b.Messages {
		switch m.Role {
		case "system":
			r.System += m.Content
		case "tool":
			r.Results = append(r.Results, m.Content)
		default:
			r.Prompt += m.Content
		}
	}
	return r
}

func tagged(name string) string {
	if strings.Contains(name, ":") {
		return name
	}
	return name + ":latest"
}
