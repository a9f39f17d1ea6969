package proxy

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"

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
