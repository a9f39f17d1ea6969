package proxy

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/adapters/web"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
)

// An adapter is that of http.request for the proxy. It describes a request as package web does, and hands the answer
// to the client as it arrives.
type adapter struct {
	plain  engine.Adapter
	client *egress.Client
	proxy  *Proxy
}

// newKind builds on the project's http.request, which knows more of a request than package web alone.
func (p *Proxy) newKind(wired []engine.Kind, client *egress.Client) engine.Kind {
	kind := web.Kinds(client)[0]
	for _, k := range wired {
		if k.Name == kind.Name {
			kind = k
		}
	}
	kind.Adapter = adapter{kind.Adapter, client, p}
	return kind
}

func exchangeIn(ctx context.Context, params action.HTTPRequestParams) (*exchange, error) {
	x, _ := ctx.Value(exchangeKey{}).(*exchange)
	if x == nil || params.BodyDigest != "" && params.BodyDigest != x.params.BodyDigest {
		return nil, errors.New("the proxy does not have this request's body")
	}
	return x, x.fault
}

func (a adapter) Describe(ctx context.Context, act action.Action) (engine.Effect, error) {
	var params action.HTTPRequestParams
	if err := json.Unmarshal(act.Params, &params); err != nil {
		return engine.Effect{}, err
	}
	x, err := exchangeIn(ctx, params)
	if err != nil {
		return engine.Effect{}, err
	}
	if params.BodyDigest == "" {
		return a.plain.Describe(ctx, act)
	}
	params.BodyDigest, params.BodySize = "", 0
	effect, err := a.plain.Describe(ctx, action.New(act.Kind, params, act.Key))
	effect.Writes, effect.Texts = true, append(effect.Texts, x.body.texts...)
	local := map[string]any{"body": x.body.facts}
	known, _ := effect.Local.(map[string]any)
	maps.Copy(local, known)
	effect.Local = local
	return effect, err
}

func (a adapter) Execute(ctx context.Context, permit engine.Permit) (engine.Result, error) {
	var params action.HTTPRequestParams
	if err := permit.Use(action.HTTPRequest, &params); err != nil {
		return engine.Result{}, err
	}
	x, err := exchangeIn(ctx, params)
	if err != nil {
		return engine.Result{}, fmt.Errorf("%w: %w", engine.ErrRefused, err)
	}
	ctx, done := a.proxy.track(ctx, x)
	defer done()
	request := egress.Request{Method: params.Method, URL: params.URL, Header: http.Header{}}
	if x.signed != "" && params.URL == withDigests(x.signed) {
		request.URL = x.signed
	}
	for name, value := range params.Headers {
		request.Header.Set(name, value)
	}
	content := io.NewSectionReader(strings.NewReader(params.Body), 0, int64(len(params.Body)))
	if params.BodyDigest != "" {
		content = x.body.reader()
	}
	response, err := a.client.Stream(ctx, permit, request, content)
	if err != nil {
		return engine.Result{}, fmt.Errorf("%w%s", err, because(ctx))
	}
	defer response.Body.Close()
	a.proxy.signed.note(params.Method, response)
	x.relay(ctx, response)
	if permit.Effect().Writes && web.TurnedAway(response.StatusCode) {
		return engine.Result{}, fmt.Errorf("%w: the server answered %d", engine.ErrNotDone, response.StatusCode)
	}
	// Once the server has answered, it has had the request, whatever becomes of the rest.
	return engine.Result{Value: action.HTTPRequestResult{
		Status: response.StatusCode, Headers: map[string]string{}, Truncated: x.cut,
	}}, nil
}

func because(ctx context.Context) string {
	if errors.Is(context.Cause(ctx), errStopped) {
		return ", since " + errStopped.Error()
	}
	return ""
}

const pieceOfAnswer = 128 << 10

var buffers = sync.Pool{New: func() any { return new([pieceOfAnswer]byte) }}

// relay passes each piece of an answer on as soon as it has come.
func (x *exchange) relay(ctx context.Context, response *http.Response) {
	client := http.NewResponseController(x.client)
	defer context.AfterFunc(ctx, func() { _ = client.SetWriteDeadline(time.Now()) })() // it may have stopped reading
	x.client.Header()["Content-Type"] = nil                                            // or else net/http guesses one
	maps.Copy(x.client.Header(), endToEnd(response.Header))
	x.client.WriteHeader(response.StatusCode)
	x.answered = true

	buffer, _ := buffers.Get().(*[pieceOfAnswer]byte)
	defer buffers.Put(buffer)
	var err error
	if response.ContentLength < 0 { // the first event may be long in coming
		err = client.Flush()
	}
	for left := response.ContentLength; err == nil; {
		n, readErr := response.Body.Read(buffer[:])
		for more := 0; readErr == nil && n < len(buffer) && left > 8*pieceOfAnswer; n += more { // a download has no events
			more, readErr = response.Body.Read(buffer[n:])
		}
		left -= int64(n)
		err = cmp.Or(tunnelOf(ctx).atOnce(func() (err error) {
			if n > 0 {
				_, err = x.client.Write(buffer[:n])
			}
			return cmp.Or(err, client.Flush())
		}), readErr)
	}
	// A server that sees the connection close may still end its stream as if it were whole.
	x.cut = !errors.Is(err, io.EOF) || response.ContentLength < 0 && ctx.Err() != nil
}
