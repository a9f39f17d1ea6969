package egress_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"sync"
	"testing"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

// A lender is an adapter that reads from one origin, and hands its permit to a test.
type lender struct {
	origin  string
	permits chan<- engine.Permit
	done    <-chan struct{}
}

func (l lender) Describe(context.Context, action.Action) (engine.Effect, error) {
	return engine.Effect{Origins: []string{l.origin}}, nil
}

func (l lender) Execute(_ context.Context, p engine.Permit) (engine.Result, error) {
	if err := p.Use(p.Kind(), new(struct{})); err != nil {
		return engine.Result{}, err
	}
	l.permits <- p
	<-l.done
	return engine.Result{}, nil
}

// permit has the real engine allow a read from the origin. The permit is in use until end is called or the test ends.
func permit(t *testing.T, origin string) (p engine.Permit, end func()) {
	t.Helper()
	permits, done := make(chan engine.Permit), make(chan struct{})
	rig := enginetest.New(t, enginetest.Options{
		Kinds:    []engine.Kind{{Name: "test.read", Schema: "{}", Adapter: lender{origin, permits, done}}},
		Settings: fmt.Sprintf("{agents: {default: {kinds: [test.read], origins: [%q]}}}", origin),
	})
	decisions := make(chan action.Decision)
	go func() {
		agent := rig.Engine.Agent("default", engine.Auto)
		decisions <- agent.Submit(context.Background(), action.New("test.read", struct{}{}, ""))
	}()
	select {
	case d := <-decisions:
		t.Fatalf("no permit for %s: %+v", origin, d)
	case p = <-permits:
	}
	end = sync.OnceFunc(func() {
		close(done)
		<-decisions
	})
	t.Cleanup(end)
	return p, end
}

// A network stands in for DNS and the Internet. It never connects to anything but the test's own server.
type network struct {
	answers [][]string       // one for each look-up in turn; the last one repeats
	server  *httptest.Server // where every connection ends; nil makes all of them fail
	down    string           // an address and port that takes no connection

	lookups int
	dialled []string
}

func (n *network) dialer() egress.Dialer {
	return egress.Dialer{Resolve: n.resolve, Connect: n.connect}
}

func (n *network) resolve(context.Context, string) ([]netip.Addr, error) {
	n.lookups++
	if len(n.answers) == 0 {
		return nil, errors.New("no such host")
	}
	var addrs []netip.Addr
	for _, text := range n.answers[min(n.lookups, len(n.answers))-1] {
		addrs = append(addrs, netip.MustParseAddr(text))
	}
	return addrs, nil
}

func (n *network) connect(ctx context.Context, to netip.AddrPort) (net.Conn, error) {
	n.dialled = append(n.dialled, to.String())
	if n.server == nil || to.String() == n.down {
		return nil, errors.New("connection refused")
	}
	return new(net.Dialer).DialContext(ctx, "tcp", n.server.Listener.Addr().String())
}

// A site is a server on loopback that remembers its requests.
type site struct {
	*httptest.Server

	mu       sync.Mutex
	requests []*http.Request
}

func newSite(t *testing.T, start func(http.Handler) *httptest.Server, handler http.HandlerFunc) *site {
	s := new(site)
	s.Server = start(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.requests = append(s.requests, r.Clone(context.Background()))
		s.mu.Unlock()
		if handler != nil {
			handler(w, r)
		}
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *site) seen() []*http.Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// outcome names what an error claims about the request.
func outcome(err error) string {
	switch {
	case err == nil:
		return "done"
	case errors.Is(err, engine.ErrRefused):
		return "refused"
	case errors.Is(err, engine.ErrNotDone):
		return "not done"
	}
	return "unknown"
}
