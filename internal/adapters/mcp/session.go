package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
)

const (
	maxPages = 100
	maxTools = 1000
)

// A session is one run of a child, or one connection to an HTTP server.
type session struct {
	server *server
	client *sdk.ClientSession
	child  *child // nil over HTTP

	alive  context.Context
	end    context.CancelFunc
	stale  atomic.Bool     // its tools are to be listed before the next call
	calls  sync.RWMutex    // read-locked by each call in flight
	parsed map[string]Tool // the last listing, by each tool's bytes
}

// connect returns a session even with an error, once there is something to end.
func (s *server) connect(ctx context.Context, h handshake) (*session, error) {
	n := &session{server: s}
	t := &tap{stale: &n.stale, waiting: map[jsonrpc.ID]*exchange{}}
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
	}
	n.client, err = s.open(ctx, h, sdk.NewClient(&sdk.Implementation{Name: "writ", Version: "1"}, options), t)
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

// call sends one call. Its error wraps [engine.ErrNotDone] or [engine.ErrRefused] only if the server cannot have acted.
func (n *session) call(ctx context.Context, permit engine.Permit, c action.ToolCallParams) (Result, error) {
	n.calls.RLock()
	defer n.calls.RUnlock()
	limit := n.server.Timeout
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("its timeout of %s has passed", limit))
	defer cancel()

	if len(c.Arguments) == 0 {
		c.Arguments = json.RawMessage("{}")
	}
	x := &exchange{method: methodCall, permit: permit}
	_, err := n.client.CallTool(x.in(ctx), &sdk.CallToolParams{Name: c.Tool, Arguments: c.Arguments})
	if raw := x.result(); raw != nil {
		return readResult(raw)
	}
	if refusal := x.refusal(); refusal != nil {
		// No code shows that nothing happened: a tool can do its work, and then fail with "invalid params".
		return Result{}, fmt.Errorf("the server %s answered with the error %d: %s", c.Server, refusal.Code, refusal.Message)
	}
	n.stale.Store(true) // if it cannot list its tools either, it is replaced
	cause := n.explain(err)
	if ctx.Err() != nil {
		cause = context.Cause(ctx)
	}
	switch {
	case x.sent:
		return Result{}, fmt.Errorf("no answer from the server %s: %s", c.Server, cause.Error())
	case x.unsent != nil:
		return Result{}, x.unsent
	}
	return Result{}, fmt.Errorf("%w: nothing was sent to the server %s: %w", engine.ErrNotSent, c.Server, cause)
}

func readResult(raw json.RawMessage) (Result, error) {
	var r struct {
		Result
		ResultType string `json:"resultType"`
	}
	if err := json.Unmarshal(raw, &r); err != nil {
		return Result{}, errors.New("the server's answer is no tool result")
	}
	if r.ResultType != "" && r.ResultType != "complete" {
		return Result{}, fmt.Errorf("the server answered %.40q, and Writ relays no requests for input", r.ResultType)
	}
	if r.Content == nil {
		r.Content = []json.RawMessage{}
	}
	return r.Result, nil
}
