package custom

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/plainjson"
)

// A Tool is something that the model may be offered.
type Tool struct {
	action.ModelTool
	Server, Tool string                    // empty for [HTTP]
	Check        func(arguments any) error // if set, it says why they do not fit
	Unlisted     bool                      // it is only there for the listing
}

// HTTP offers http.request.
var HTTP = Tool{ModelTool: action.ModelTool{
	Name:        "http",
	Description: "Make one HTTP request. Credentials are added for you.",
	Parameters: json.RawMessage(`{"type":"object","required":["method","url"],"properties":{` +
		`"method":{"type":"string"},"url":{"type":"string"},"headers":{"type":"object"},"body":{"type":"string"}}}`),
}}

// offered returns a task's tools. An item's task cannot list the other items.
func (r *round) offered(ctx context.Context, j *job) ([]Tool, error) {
	tools, err := r.Tools(ctx)
	if err != nil {
		return nil, setupError{err}
	}
	return slices.DeleteFunc(tools, func(t Tool) bool {
		return t.Unlisted || j.Data.Listing != "" && r.ForEach != nil && t.Name == r.ForEach.Tool && t.Server != ""
	}), nil
}

// params returns the action that a call of the tool is.
func (t Tool) params(arguments json.RawMessage) (kind string, params any, err error) {
	var object map[string]any
	if err := plainjson.Unmarshal(arguments, &object); err != nil {
		return "", nil, err
	}
	if _, wrapped := object["raw"]; wrapped && len(object) == 1 && !strings.Contains(string(t.Parameters), `"raw"`) {
		return "", nil, errors.New("its arguments must be one JSON object, of at most 256 KiB")
	}
	if t.Server == "" {
		params, err = requestParams(arguments)
		return action.HTTPRequest, params, err
	}
	if t.Check != nil {
		err = t.Check(object)
	}
	return action.ToolCall, action.ToolCallParams{Server: t.Server, Tool: t.Tool, Arguments: arguments}, err
}

// requestParams takes a body as a string or, as models often write it, as JSON.
func requestParams(arguments json.RawMessage) (p action.HTTPRequestParams, err error) {
	var given struct {
		Method, URL string
		Headers     map[string]string
		Body        json.RawMessage
	}
	if json.Unmarshal(arguments, &given) != nil || given.URL == "" {
		return p, errors.New(`write its arguments as {"method": "GET", "url": "https://..."}, ` +
			`with headers as an object of strings`)
	}
	p = action.HTTPRequestParams{Method: strings.ToUpper(cmp.Or(given.Method, "GET")), URL: given.URL}
	if json.Unmarshal(given.Body, &p.Body) != nil {
		p.Body = string(given.Body)
	}
	p.Headers = map[string]string{}
	if json.Valid([]byte(p.Body)) {
		p.Headers["content-type"] = "application/json"
	}
	for name, value := range given.Headers {
		p.Headers[strings.ToLower(name)] = value
	}
	return p, nil
}

// A result is what a tool or a server answered.
type result struct {
	texts   []string
	data    []string // the texts that may be JSON
	isError bool
}

func readResult(d action.Decision) (r result) {
	if d.Result == nil {
		return result{texts: []string{"The call was made. " + d.Error}}
	}
	if d.Kind == action.HTTPRequest {
		var answer action.HTTPRequestResult
		_ = json.Unmarshal(d.Result, &answer) // the adapter wrote it
		r.texts, r.data, r.isError = []string{fmt.Sprint("HTTP ", answer.Status)}, []string{answer.Body}, answer.Status >= 400
		for _, name := range []string{"Location", "Link"} {
			if value := answer.Headers[name]; value != "" {
				r.texts = append(r.texts, name+": "+value)
			}
		}
		r.texts = append(r.texts, answer.Body)
		return r
	}
	var answer struct {
		Content []struct {
			Type, Text, URI string
			Resource        struct{ Text string }
		}
		StructuredContent json.RawMessage
		IsError           bool
	}
	_ = json.Unmarshal(d.Result, &answer) // a block of another shape has less to tell
	for _, block := range answer.Content {
		text := cmp.Or(block.Text, block.Resource.Text, block.URI)
		if text != "" {
			r.data = append(r.data, text)
		} else if block.Type != "text" {
			text = fmt.Sprintf("(content of the type %q, which is not shown)", block.Type)
		}
		r.texts = append(r.texts, text)
	}
	if structured := string(answer.StructuredContent); structured != "" && structured != "null" {
		if len(r.data) == 0 || !json.Valid([]byte(r.data[0])) {
			r.texts = append(r.texts, structured)
		}
		r.data = append([]string{structured}, r.data...)
	}
	r.isError = answer.IsError
	return r
}
