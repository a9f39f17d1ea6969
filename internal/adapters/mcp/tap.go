package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/writ-engine/writ/engine"
)

const (
	methodCall   = "tools/call"
	methodList   = "tools/list"
	methodRead   = "resources/read"
	methodPrompt = "prompts/get"
)

var (
	actions = []string{methodCall, methodRead, methodPrompt} // each needs a permit
	lists   = []string{methodList, "resources/list", "resources/templates/list", "prompts/list"}
)

// A tap lies between the SDK and a connection, for what the SDK does not tell: whether a request left, and the bytes of
// its answer. The SDK rounds large integers, and fails on a whole answer for one part that it does not know.
type tap struct {
	sdk.Connection
	stale, catalogStale *atomic.Bool

	mu        sync.Mutex
	waiting   map[jsonrpc.ID]*exchange
	following map[string]chan sdk.ProgressNotificationParams // by progress token
}

// An exchange is one request and what came of it. It reaches the tap in the request's context, which must end.
type exchange struct {
	method string
	permit engine.Permit // of an action

	sent   bool  // some of it may have reached the server
	unsent error // why it surely was not acted on, if the connection says
	answer atomic.Pointer[jsonrpc.Response]
}

type (
	exchangeKey struct{}
	permitKey   struct{}
)

func (x *exchange) in(ctx context.Context) context.Context {
	return context.WithValue(ctx, exchangeKey{}, x)
}

func (x *exchange) result() json.RawMessage {
	if a := x.answer.Load(); a != nil && a.Error == nil {
		return a.Result
	}
	return nil
}

func (x *exchange) refusal() (e *jsonrpc.Error) {
	if a := x.answer.Load(); a != nil {
		e, _ = errors.AsType[*jsonrpc.Error](a.Error)
	}
	return e
}

// Connect makes the tap its own transport.
func (t *tap) Connect(context.Context) (sdk.Connection, error) { return t, nil }

func (t *tap) Write(ctx context.Context, m jsonrpc.Message) error {
	request, ok := m.(*jsonrpc.Request)
	if !ok || !slices.Contains(actions, request.Method) && !slices.Contains(lists, request.Method) {
		return t.Connection.Write(ctx, m)
	}
	x, _ := ctx.Value(exchangeKey{}).(*exchange)
	if x == nil || x.method != request.Method || x.sent {
		return errors.New("a request is sent once, and only when Writ asks for it")
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	t.mu.Lock()
	t.waiting[request.ID] = x
	t.mu.Unlock()
	context.AfterFunc(ctx, func() { t.take(request.ID) })

	if slices.Contains(actions, x.method) {
		ctx = context.WithValue(ctx, permitKey{}, x.permit)
	}
	err := t.Connection.Write(ctx, m)
	if idle, ok := errors.AsType[notActedOn](err); ok {
		x.unsent = idle.error
	}
	x.sent = x.unsent == nil
	return err
}

// notActedOn is how a connection says that the server cannot have acted on a message. The error inside wraps
// [engine.ErrNotDone] or [engine.ErrRefused].
type notActedOn struct{ error }

func (t *tap) Read(ctx context.Context) (jsonrpc.Message, error) {
	m, err := t.Connection.Read(ctx)
	switch m := m.(type) {
	case *jsonrpc.Request:
		switch m.Method { // noted here, so that each counts before any answer that follows it
		case "notifications/tools/list_changed":
			t.stale.Store(true)
		case "notifications/resources/list_changed", "notifications/prompts/list_changed":
			t.catalogStale.Store(true)
		case "notifications/progress":
			t.progress(m.Params)
		}
	case *jsonrpc.Response:
		if x := t.take(m.ID); x != nil {
			x.answer.Store(m)
			if m.Error == nil {
				return &jsonrpc.Response{ID: m.ID, Result: forSDK(x.method, m.Result)}, err
			}
		}
	}
	return m, err
}

func (t *tap) take(id jsonrpc.ID) *exchange {
	t.mu.Lock()
	defer t.mu.Unlock()
	x := t.waiting[id]
	delete(t.waiting, id)
	return x
}

type page struct {
	Tools      []json.RawMessage `json:"tools"`
	NextCursor string            `json:"nextCursor,omitempty"`
}

// forSDK returns as much of a result as the SDK needs: of tools/list the tools that it can read,
// whose schemas may name arguments to repeat in HTTP headers. It never learns that it may cache anything.
func forSDK(method string, result json.RawMessage) json.RawMessage {
	var p page
	if method != methodList || json.Unmarshal(result, &p) != nil {
		return json.RawMessage("{}")
	}
	p.Tools = slices.DeleteFunc(p.Tools, func(raw json.RawMessage) bool {
		var t sdk.Tool
		return json.Unmarshal(raw, &t) != nil || t.Name == ""
	})
	data, _ := json.Marshal(p) // it was JSON a moment ago
	return data
}
