package gateway

import (
	"context"
	"slices"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const maxSessions = 256 // of one credential

// sessions bounds them, since many clients leave without ending theirs. One more ends the one that is longest unused.
type sessions struct {
	mu sync.Mutex
	of map[string][]*sdk.ServerSession // by credential, the last used last
}

func (s *sessions) bound(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
		session, extra := req.GetSession().(*sdk.ServerSession), req.GetExtra()
		if session.ID() != "" && extra != nil && extra.TokenInfo != nil {
			s.use(extra.TokenInfo.UserID, session)
		}
		return next(ctx, method, req)
	}
}

func (s *sessions) use(credential string, session *sdk.ServerSession) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.of == nil {
		s.of = map[string][]*sdk.ServerSession{}
	}
	if !s.remove(credential, session) {
		go func() {
			_ = session.Wait() // it is gone, however it ended
			s.mu.Lock()
			defer s.mu.Unlock()
			s.remove(credential, session)
		}()
	}
	open := append(s.of[credential], session) //nolint:gocritic // it is stored below
	if len(open) > maxSessions {
		go open[0].Close() // it waits for the session's calls
		open = open[1:]
	}
	s.of[credential] = open
}

func (s *sessions) remove(credential string, session *sdk.ServerSession) (found bool) {
	i := slices.Index(s.of[credential], session)
	if i >= 0 {
		s.of[credential] = slices.Delete(s.of[credential], i, i+1)
	}
	return i >= 0
}
