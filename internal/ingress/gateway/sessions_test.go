package gateway

import (
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

func TestOneSessionTooManyEndsTheLongestUnusedOfThatCredential(t *testing.T) {
	var all sessions
	server := sdk.NewServer(&sdk.Implementation{}, nil)
	open := func(credential string) *sdk.ServerSession {
		ours, _ := sdk.NewInMemoryTransports()
		session, err := server.Connect(t.Context(), ours, nil)
		enginetest.Must(t, err)
		t.Cleanup(func() { _ = session.Close() })
		all.use(credential, session)
		return session
	}
	others, busy, idle := open("other"), open("own"), open("own")
	for range maxSessions - 1 {
		all.use("own", busy)
		open("own")
	}
	_ = idle.Wait()
	all.mu.Lock()
	defer all.mu.Unlock()
	if len(all.of["own"]) != maxSessions || !all.remove("own", busy) || !all.remove("other", others) {
		t.Errorf("%d sessions are left, or the wrong one has ended", len(all.of["own"]))
	}
}
