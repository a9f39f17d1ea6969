package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/plainjson"
)

const (
	maxPages = 100
	maxTools = 1000
)

// A session is one run of a child, or one connection to an HTTP server.
type session struct {
	server *server
	client *sdk.ClientSession
	tap    *tap
	child  *child // nil over HTTP

	alive  context.Context
	end    context.CancelFunc
	stale  atomic.Bool     // its tools are to be listed before the next call
	calls  sync.RWMutex    // read-locked by each call in flight
	parsed map[string]Tool // the last listing, by each tool's bytes

	catalogStale atomic.Bool
	cataloguing  sync.Mutex // held while the fields below are used
	lastCatalog  Catalog
	catalogued   time.Time
}

// connect returns a session even with an error, once there is something to end.
func (s *server) connect(ctx context.Context, h handshake) (*session, error) {
	n := &session{server: s}
	t := &tap{
		stale: &n.stale, catalogStale: &n.catalogStale,
		waiting: map[jsonrpc.ID]*exchange{}, following: map[string]chan sdk.ProgressNotificationParams{},
	}
	n.tap = t
	web := &web{Config: s.Config}
	var err error
	if s.URL != "" {
		t.Connection, err = web.connect(s.pool.open)
	} else {
		n.child, err = startChild(s.Config, s.pool.secrets, s.pool.log)
		t.Connection = n.child
	}
	if err != nil {
		return nil, err
	}
	n.alive, n.end = context.WithCancel(s.pool.open)
	s.pool.running.Go(func() {
		<-n.alive.Done()
		_ = t.Close() // nothing more is wanted of it
	})
	defer context.AfterFunc(ctx, n.end)() // the SDK's own way out of a handshake waits for the server

	options := &sdk.ClientOptions{
		Capabilities:   &sdk.ClientCapabilities{},
		MultiRoundTrip: &sdk.MultiRoundTripOptions{Disabled: true}, // it would send a call again
	}
	if n.child != nil { // the tap sees each change, but without a handler the SDK would not ask to be told
		options.ToolListChangedHandler = func(context.Context, *sdk.ToolListChangedRequest) {}
		options.ResourceListChangedHandler = func(context.Context, *sdk.ResourceListChangedRequest) {}
		options.PromptListChangedHandler = func(context.Context, *sdk.PromptListChangedRequest) {}
	}
	client := sdk.NewClient(&sdk.Implementation{Name: "writ", Version: "1"}, options)
	client.AddReceivingMiddleware(refuseRequests)
	n.client, err = s.open(ctx, h, client, t)
	if err != nil {
		return n, err
	}
	web.version.Store(&n.client.InitializeResult().ProtocolVersion)
	go func() {
		_ = n.client.Wait() // the next request says why
		n.end()
	}()
	return n, nil
}

// refuseRequests gives the protocol's answer for a capability that the client has not declared.
func refuseRequests(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
		if method == "sampling/createMessage" || method == "elicitation/create" || method == "roots/list" {
			return nil, &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "Writ does not relay " + method}
		}
		return next(ctx, method, req)
	}
}

// retire ends the session once its calls have, each within its own time limit.
func (n *session) retire() {
	n.calls.Lock()
	defer n.calls.Unlock()
	n.end()
}

var errorClasses = strings.NewReplacer(
	engine.ErrNotSent.Error()+": ", "", engine.ErrNotDone.Error()+": ", "", engine.ErrRefused.Error()+": ", "")

// explain finds the cause behind the SDK's error, such as the end of a child behind a broken pipe.
func (n *session) explain(err error) error {
	if cause, ok := errors.AsType[notActedOn](err); ok && n.child == nil {
		return errors.New(errorClasses.Replace(cause.Error()))
	}
	if n.child != nil {
		if exit := n.child.exit(); exit != nil {
			return exit
		}
	}
	return err
}

func (n *session) list(ctx context.Context) (Listing, error) {
	n.stale.Store(false)
	var all []json.RawMessage
	var cursor string
	for range maxPages {
		x := &exchange{method: methodList}
		if _, err := n.client.ListTools(x.in(ctx), &sdk.ListToolsParams{Cursor: cursor}); x.result() == nil {
			if has := n.client.InitializeResult().Capabilities; x.refusal() != nil && has != nil && has.Tools == nil &&
				(has.Resources != nil || has.Prompts != nil) {
				return n.read(nil), nil // it has only those
			}
			return Listing{}, fmt.Errorf("listing its tools: %w", err)
		}
		var p page
		if err := json.Unmarshal(x.result(), &p); err != nil {
			return Listing{}, errors.New("its answer to tools/list is no list of tools")
		}
		all, cursor = append(all, p.Tools...), p.NextCursor
		if len(all) > maxTools {
			break
		} else if cursor == "" {
			return n.read(all), nil
		}
	}
	return Listing{}, fmt.Errorf("it lists more than %d tools or %d pages", maxTools, maxPages)
}

func (n *session) call(ctx context.Context, permit engine.Permit, c action.ToolCallParams) (r Result, err error) {
	if len(c.Arguments) == 0 {
		c.Arguments = json.RawMessage("{}")
	}
	err = n.send(ctx, permit, methodCall, &r, func(ctx context.Context, meta sdk.Meta) error {
		_, err := n.client.CallTool(ctx, &sdk.CallToolParams{Meta: meta, Name: c.Tool, Arguments: c.Arguments})
		return err
	})
	if r.Content == nil {
		r.Content = []json.RawMessage{}
	}
	return r, err
}

// send makes the one request of an action, and decodes its result. Its error wraps [engine.ErrNotDone] or
// [engine.ErrRefused] only if the server cannot have acted.
func (n *session) send(
	ctx context.Context, permit engine.Permit, method string, result any, request func(context.Context, sdk.Meta) error,
) error {
	n.calls.RLock()
	defer n.calls.RUnlock()
	name, limit := n.server.Name, n.server.Timeout
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("its timeout of %s has passed", limit))
	defer cancel()
	meta, finish := n.tap.follow(ctx)
	defer finish()

	x := &exchange{method: method, permit: permit}
	err := request(x.in(ctx), meta)
	if raw := x.result(); raw != nil {
		return readResult(raw, result)
	}
	if refusal := x.refusal(); refusal != nil {
		// No code shows that nothing happened: a tool can do its work, and then fail with "invalid params".
		return fmt.Errorf("the server %s answered with the error %d: %s", name, refusal.Code, refusal.Message)
	}
	n.stale.Store(true) // if it cannot list its tools either, it is replaced
	cause := n.explain(err)
	if ctx.Err() != nil {
		cause = context.Cause(ctx)
	}
	switch {
	case x.sent:
		return fmt.Errorf("no answer from the server %s: %s", name, cause.Error())
	case x.unsent != nil:
		return x.unsent
	}
	return fmt.Errorf("%w: nothing was sent to the server %s: %w", engine.ErrNotSent, name, cause)
}

func readResult(raw json.RawMessage, result any) error {
	var r struct {
		ResultType string `json:"resultType"`
	}
	if ofCall, ok := result.(*Result); ok {
		raw, ofCall.long = plainjson.Outline(raw)
	}
	if json.Unmarshal(raw, &r) != nil || json.Unmarshal(raw, result) != nil {
		return errors.New("the server's answer is no result of such a request")
	}
	if r.ResultType != "" && r.ResultType != "complete" {
		return fmt.Errorf("the server answered %.40q, and Writ relays no requests for input", r.ResultType)
	}
	return nil
}
