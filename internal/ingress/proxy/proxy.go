package proxy

import (
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
)

const (
	maxHeaders  = 128 << 10 // bytes
	headersWait = 30 * time.Second
	pollEvery   = 100 * time.Millisecond // for an answer to a hold, and for a stop
	maxScans    = 2                      // of bodies at once, which bounds their memory
)

// Options say whose requests they are.
type Options struct {
	Agent, Run string
	Tier       engine.Tier
	Config     string                // the project's file as a word for a shell, for the command that approves a hold
	Wait       time.Duration         // how long a held request waits for a person
	Decided    func(action.Decision) // hears of each decision, also of a hold; it may be called concurrently
}

// A Wiring returns what requests are decided and sent with now. The client is a new one whenever either has changed.
type Wiring func(context.Context) (engine.Config, *egress.Client, error)

// A Proxy is safe for concurrent use.
type Proxy struct {
	options   Options
	ledger    *ledger.Ledger
	wiring    Wiring
	authority *authority
	tunnels   *tunnels
	scans     chan struct{}
	signed    signedURLs

	mu       sync.Mutex
	client   *egress.Client
	engine   *engine.Engine
	inFlight map[*exchange]context.CancelCauseFunc
	handlers sync.WaitGroup
	closed   bool
}

// New makes a proxy. It asks for the wiring at each request.
func New(l *ledger.Ledger, wiring Wiring, o Options) (*Proxy, error) {
	a, err := newAuthority()
	if o.Decided == nil {
		o.Decided = func(action.Decision) {}
	}
	return &Proxy{
		options: o, ledger: l, wiring: wiring, authority: a, tunnels: newTunnels(), scans: make(chan struct{}, maxScans),
		inFlight: map[*exchange]context.CancelCauseFunc{},
	}, err
}

// Certificate returns that of the authority, in PEM, for clients to trust.
func (p *Proxy) Certificate() []byte { return p.authority.pem }

// Serve answers clients until the context ends. It then cuts each request short, and records its outcome.
func (p *Proxy) Serve(ctx context.Context, l net.Listener) error {
	ctx, cancel := context.WithCancel(ctx)
	server := &http.Server{
		Handler: http.HandlerFunc(p.handle), MaxHeaderBytes: maxHeaders, ReadHeaderTimeout: headersWait,
		BaseContext: func(net.Listener) context.Context { return ctx }, ConnContext: withTunnel,
		ErrorLog: log.New(io.Discard, "", 0), // the screen is the sandboxed program's
	}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(p.tunnels) }) // it ends only when the server is closed
	serving.Go(func() { p.watchStop(ctx) })
	err := server.Serve(l)
	cancel()
	p.mu.Lock()
	p.closed = true
	p.mu.Unlock()
	serving.Wait()
	if p.handlers.Wait(); errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}

func (p *Proxy) handle(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	closed := p.closed
	if !closed {
		p.handlers.Add(1)
		defer p.handlers.Done()
	}
	p.mu.Unlock()
	if closed {
		panic(http.ErrAbortHandler)
	} else if r.Method == http.MethodConnect && tunnelOf(r.Context()) == nil {
		p.connect(w, r)
	} else {
		p.forward(w, r)
	}
}

// current returns an engine under the bundle in force.
func (p *Proxy) current(ctx context.Context) (*engine.Engine, *egress.Client, error) {
	config, client, err := p.wiring(ctx)
	if err != nil {
		return nil, nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if client != p.client {
		config.Kinds = []engine.Kind{p.newKind(config.Kinds, client)}
		if p.engine, err = engine.New(config); err != nil {
			return nil, nil, err
		}
		p.client = client
	}
	return p.engine, client, nil
}

var errStopped = errors.New("an operator has stopped the agent")

// track has a stop end an exchange, until the returned function is called.
func (p *Proxy) track(ctx context.Context, x *exchange) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.inFlight[x] = cancel
	return ctx, func() {
		cancel(nil)
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.inFlight, x)
	}
}

func (p *Proxy) watchStop(ctx context.Context) {
	for sleep(ctx) {
		p.mu.Lock()
		idle := len(p.inFlight) == 0
		p.mu.Unlock()
		if idle {
			continue
		} else if stopped, _ := p.ledger.StoppedFor(ctx, p.options.Agent); !stopped {
			continue // a ledger that fails denies each new request
		}
		p.mu.Lock()
		for _, cancel := range p.inFlight {
			cancel(errStopped)
		}
		p.mu.Unlock()
	}
}

// sleep waits for the next poll, and reports whether the context is still live.
func sleep(ctx context.Context) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(pollEvery):
		return true
	}
}
