// Package hosttest runs the real Claude Code, Codex and Gemini CLI against a scripted model, with a scratch home, dummy
// keys and no network but loopback. A test starts with [Isolated], and then calls [New].
package hosttest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A Call is one that the model asks for. Only Codex has namespaces.
type Call struct {
	Namespace, Tool string
	Arguments       map[string]any
}

// A Model speaks the protocols of all three hosts. It answers a request that has n results with its nth call, and
// after the last with "done".
type Model struct {
	mu      sync.Mutex
	calls   []Call
	results []string
	tools   []string
}

// Script adds calls. A conversation that is resumed goes on with them.
func (m *Model) Script(calls ...Call) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.calls = append(m.calls, calls...)
}

// Results returns, as JSON, what the host has told the model of each call.
func (m *Model) Results() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.results)
}

// Tools returns the names of all that the host has offered, deferred ones too. A namespace is joined to its tool.
func (m *Model) Tools() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Compact(slices.Sorted(slices.Values(m.tools)))
}

type object = map[string]any

func (m *Model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request object
	if json.NewDecoder(r.Body).Decode(&request) != nil {
		http.NotFound(w, r)
		return
	}
	call, step := m.next(request)
	w.Header().Set("Content-Type", "text/event-stream")
	switch path := r.URL.Path; {
	case strings.HasSuffix(path, "/messages"):
		answerClaude(w, call, step)
	case strings.HasSuffix(path, "/responses"):
		answerCodex(w, call, step)
	case strings.HasSuffix(path, ":streamGenerateContent"):
		answerGemini(w, call)
	default:
		http.NotFound(w, r)
	}
}

// next returns the zero Call once the script has ended, and for a request on the side, which offers no tools.
func (m *Model) next(request object) (call Call, step int) {
	var seen reading
	seen.walk(request, "", false)
	m.mu.Lock()
	defer m.mu.Unlock()
	if step = len(seen.results); len(seen.tools) > 0 {
		m.results, m.tools = seen.results, append(m.tools, seen.tools...)
		if step < len(m.calls) {
			call = m.calls[step]
		}
	}
	return call, step
}

type reading struct{ results, tools []string }

var (
	deferredTools = regexp.MustCompile(`deferred tools are now available.*:((?:\n\S+)+)`) // Claude Code's
	nestedTool    = regexp.MustCompile("(?m)^### `(\\w+)`")                               // in Codex's code mode
)

func (r *reading) walk(value any, namespace string, isTool bool) {
	switch v := value.(type) {
	case string:
		for _, match := range deferredTools.FindAllStringSubmatch(v, -1) {
			r.tools = append(r.tools, strings.Fields(match[1])...)
		}
	case []any:
		for _, item := range v {
			r.walk(item, namespace, isTool)
		}
	case object:
		kind, _ := v["type"].(string)
		if kind == "tool_result" || strings.HasSuffix(kind, "_output") || v["functionResponse"] != nil {
			r.results = append(r.results, marshal(v))
		}
		name, _ := v["name"].(string)
		if isTool && v["tools"] != nil && name != "functions" {
			namespace = name
		} else if isTool && v["tools"] == nil && name != "" {
			r.tools = append(r.tools, namespace+name)
			if description, _ := v["description"].(string); name == "exec" {
				for _, match := range nestedTool.FindAllStringSubmatch(description, -1) {
					r.tools = append(r.tools, strings.Replace(match[1], "clock__", "clock", 1))
				}
			}
			return
		}
		for key, member := range v {
			r.walk(member, namespace, key == "tools" || key == "functionDeclarations")
		}
	}
}

func marshal(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}

func send(w io.Writer, kind string, event object) {
	event["type"] = kind
	fmt.Fprintf(w, "event: %s\ndata: %s\n\n", kind, marshal(event))
}

func answerClaude(w io.Writer, call Call, step int) {
	block, delta, stop := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": "done"}, "end_turn"
	if call.Tool != "" {
		block = object{"type": "tool_use", "id": fmt.Sprint("toolu_", step), "name": call.Tool, "input": object{}}
		delta, stop = object{"type": "input_json_delta", "partial_json": marshal(call.Arguments)}, "tool_use"
	}
	usage := object{"input_tokens": 1, "output_tokens": 1}
	send(w, "message_start", object{"message": object{
		"id": fmt.Sprint("m", step, stop), "type": "message", "role": "assistant", "model": "x", "content": []any{},
		"usage": usage,
	}})
	send(w, "content_block_start", object{"index": 0, "content_block": block})
	send(w, "content_block_delta", object{"index": 0, "delta": delta})
	send(w, "content_block_stop", object{"index": 0})
	send(w, "message_delta", object{"delta": object{"stop_reason": stop}, "usage": usage})
	send(w, "message_stop", object{})
}

func answerCodex(w io.Writer, call Call, step int) {
	id := fmt.Sprint("c", step)
	item := object{"type": "function_call", "call_id": id, "name": call.Tool, "arguments": marshal(call.Arguments)}
	switch {
	case call.Tool == "":
		item = object{"type": "message", "role": "assistant", "content": []any{object{"type": "output_text", "text": "done"}}}
	case call.Tool == "tool_search":
		item = object{"type": "tool_search_call", "call_id": id, "execution": "client", "arguments": call.Arguments}
	case call.Namespace != "":
		item["namespace"] = call.Namespace
	}
	send(w, "response.created", object{"response": object{"id": id}})
	send(w, "response.output_item.done", object{"item": item})
	send(w, "response.completed", object{"response": object{
		"id": id, "usage": object{"input_tokens": 1, "output_tokens": 1, "total_tokens": 2},
	}})
}

func answerGemini(w io.Writer, call Call) {
	part := object{"text": "done"}
	if call.Tool != "" {
		part = object{"functionCall": object{"name": call.Tool, "args": call.Arguments}}
	}
	fmt.Fprintf(w, "data: %s\n\n", marshal(object{"candidates": []any{
		object{"content": object{"role": "model", "parts": []any{part}}, "finishReason": "STOP"},
	}}))
}
