package proxy_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/policy"
	"github.com/writ-engine/writ/internal/ingress/proxy"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

var must = enginetest.Must

// The test server's certificate is for example.com and the names below it. Each of them leads to that server.
const (
	site   = "https://example.com"
	model  = "https://model.example.com"
	keyed  = "https://keyed.example.com"
	secret = "a-secret-that-only-writ-holds"
)

const settings = `
routes:
  model: {origin: "https://model.example.com", methods: [POST], paths: [/v1/messages], traits: [model]}
  packages: {origin: "https://example.com", methods: [GET], paths: ["/packages/**"], query: [], traits: [untrusted]}
  assets: {origin: "https://example.com", methods: [GET], paths: ["/assets/**"], traits: [untrusted]}
agents:
  coder:
    kinds: [http.request]
    routes: [model, packages, assets]
    origins: ["https://example.com", "http://example.com", "https://keyed.example.com"]
    must_earn: false
    unlisted: hold
`

type arrival struct {
	*http.Request
	body string
}

// A rig is a proxy between a client and one server, which the test made.
type rig struct {
	t testing.TB
	*enginetest.Rig
	client  *http.Client
	address string // the proxy's
	egress  *egress.Client
	answer  http.HandlerFunc
	config  engine.Config

	mu        sync.Mutex
	arrivals  []arrival
	decisions chan action.Decision
}

func newRig(t testing.TB, more string, wait time.Duration) *rig {
	r := &rig{t: t, Rig: enginetest.New(t, enginetest.Options{}), decisions: make(chan action.Decision, 1000)}
	r.answer = func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "fine") }
	handler := http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		r.mu.Lock()
		r.arrivals = append(r.arrivals, arrival{req, string(body)})
		r.mu.Unlock()
		r.answer(w, req)
	})
	secure, plain := httptest.NewTLSServer(handler), httptest.NewServer(handler)
	t.Cleanup(func() { secure.Close(); plain.Close() })

	keyring, err := egress.NewKeyring(egress.Credential{Origin: keyed, Header: "X-Own", Secret: secret})
	must(t, err)
	r.egress = &egress.Client{Keyring: keyring, RootCAs: x509.NewCertPool(), Dialer: egress.Dialer{
		Resolve: func(context.Context, string) ([]netip.Addr, error) {
			return []netip.Addr{netip.MustParseAddr("93.184.216.34")}, nil
		},
		Connect: func(ctx context.Context, to netip.AddrPort) (net.Conn, error) {
			server := map[uint16]*httptest.Server{443: secure, 80: plain}[to.Port()]
			if server == nil {
				return nil, fmt.Errorf("the test has no server at %s", to)
			}
			return new(net.Dialer).DialContext(ctx, "tcp", server.Listener.Addr().String())
		},
	}}
	r.egress.RootCAs.AddCert(secure.Certificate())
	bundle, err := policy.Load(t.Context(), enginetest.Bundle(t, settings+more, nil))
	must(t, err)
	r.config = engine.Config{Bundle: bundle, Ledger: r.Ledger, Keyring: keyring}
	p, err := proxy.New(r.Ledger, func(context.Context) (engine.Config, *egress.Client, error) {
		return r.config, r.egress, nil
	}, proxy.Options{
		Agent: "coder", Run: "box", Tier: engine.Guarded, Wait: wait, Config: "writ.yaml",
		Decided: func(d action.Decision) {
			select {
			case r.decisions <- d:
			default:
			}
		},
	})
	must(t, err)
	r.serve(p)
	return r
}

func (r *rig) serve(p *proxy.Proxy) {
	l, err := new(net.ListenConfig).Listen(r.t.Context(), "tcp", "127.0.0.1:0")
	must(r.t, err)
	served := make(chan error)
	go func() { served <- p.Serve(r.t.Context(), l) }()
	r.t.Cleanup(func() { must(r.t, <-served) })
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(p.Certificate())
	r.address = l.Addr().String()
	r.client = &http.Client{Transport: &http.Transport{
		Proxy: http.ProxyURL(&url.URL{Scheme: "http", Host: r.address}), DisableCompression: true,
		TLSClientConfig: &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12},
	}}
}

func (r *rig) request(method, url string, body io.Reader, headers ...string) *http.Request {
	req, err := http.NewRequestWithContext(r.t.Context(), method, url, body)
	must(r.t, err)
	for ; len(headers) > 0; headers = headers[2:] {
		req.Header.Set(headers[0], headers[1])
	}
	return req
}

// do returns the status and the body of the answer, as in "200 fine", and its headers.
func (r *rig) do(req *http.Request) (string, http.Header) {
	resp, err := r.client.Do(req)
	if err != nil {
		return err.Error(), nil
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	if err != nil {
		return err.Error(), nil
	}
	return fmt.Sprintf("%d %s", resp.StatusCode, text), resp.Header
}

// passes returns a request as it arrived.
func (r *rig) passes(req *http.Request) arrival {
	r.t.Helper()
	before := r.count()
	if got, _ := r.do(req); !strings.HasPrefix(got, "200 ") || r.count() != before+1 {
		r.t.Fatalf("%s %s: got %.600s", req.Method, req.URL, got)
	}
	<-r.decisions // its outcome is recorded after its answer
	return r.arrivals[before]
}

// refused also shows that nothing arrived.
func (r *rig) refused(req *http.Request, status int, says string) action.Decision {
	r.t.Helper()
	before := r.count()
	got, _ := r.do(req)
	if !strings.HasPrefix(got, fmt.Sprint(status, " ")) || !strings.Contains(got, says) || r.count() != before {
		r.t.Fatalf("%s %s: got %.600s, want %d and %q", req.Method, req.URL, got, status, says)
	}
	return <-r.decisions
}

func (r *rig) count() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.arrivals)
}
