package mcp

import (
	"context"
	"crypto/rand"
	"encoding/json"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const maxProgress = 64 // reports that wait for a slow caller; further ones are dropped

type progressKey struct{}

// WithProgress has a call under this context ask its server for progress. Each report is handed over before the call
// returns. Its message is the server's text, and is not masked.
func WithProgress(ctx context.Context, report func(sdk.ProgressNotificationParams)) context.Context {
	return context.WithValue(ctx, progressKey{}, report)
}

// follow gives an exchange a token of its own, so that nothing of the caller's reaches the server. The reports pass
// through a queue, so that no caller can hold up the connection that all share.
func (t *tap) follow(ctx context.Context) (meta sdk.Meta, finish func()) {
	report, wanted := ctx.Value(progressKey{}).(func(sdk.ProgressNotificationParams))
	if !wanted {
		return nil, func() {}
	}
	token, queue, drained := rand.Text(), make(chan sdk.ProgressNotificationParams, maxProgress), make(chan struct{})
	t.mu.Lock()
	t.following[token] = queue
	t.mu.Unlock()
	go func() {
		defer close(drained)
		for p := range queue {
			report(p)
		}
	}()
	return sdk.Meta{"progressToken": token}, func() {
		t.mu.Lock()
		delete(t.following, token)
		t.mu.Unlock()
		close(queue)
		select {
		case <-drained:
		case <-ctx.Done():
		}
	}
}

func (t *tap) progress(params json.RawMessage) {
	var p sdk.ProgressNotificationParams
	if json.Unmarshal(params, &p) != nil {
		return
	}
	token, _ := p.ProgressToken.(string)
	t.mu.Lock()
	defer t.mu.Unlock()
	select {
	case t.following[token] <- sdk.ProgressNotificationParams{Progress: p.Progress, Total: p.Total, Message: p.Message}:
	default:
	}
}
