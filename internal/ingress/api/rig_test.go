package api

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"go.uber.org/zap"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/app"
	"github.com/writ-engine/writ/internal/ingress/server"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

var (
	must     = enginetest.Must
	operator = ledger.Act{By: "ana"}
)

// A rig is the API on the real listener. Its agents bot and other may post to a board on loopback.
type rig struct {
	*app.Live
	t               *testing.T
	dir, url, board string
	contract        *contract

	mu      sync.Mutex
	posted  []string
	arrived func() // is called with each post
}

func newRig(t *testing.T, exposed bool) *rig {
	t.Helper()
	t.Parallel()
	r := &rig{t: t, dir: t.TempDir(), contract: readContract(t), arrived: func() {}}
	board := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, post *http.Request) {
		body, _ := io.ReadAll(post.Body) // a short one fails the test
		r.mu.Lock()
		r.posted = append(r.posted, string(body))
		arrived := r.arrived
		r.mu.Unlock()
		arrived()
	}))
	t.Cleanup(board.Close)
	r.board = board.URL
	must(t, os.CopyFS(filepath.Join(r.dir, "policies"), enginetest.Bundle(t, fmt.Sprintf(`agents:
  bot: &granted {kinds: [http.request], origins: [%[1]q], must_earn: false}
  other: *granted
  triager: {kinds: [http.request], origins: [%[1]q], routes: [tickets], must_earn: false}
routes: {tickets: {origin: %[1]q, methods: [GET], paths: [/tickets], traits: [private, untrusted]}}
limits: {six: {agents: [triager], kinds: [http.request], per: agent, max: 6, window: 1h}}`, r.board), nil)))
	must(t, os.WriteFile(filepath.Join(r.dir, "writ.yaml"), []byte("bundle: policies"), 0o600))
	enginetest.CreateLedger(t, r.dir)
	p, err := app.Load(app.Options{Config: filepath.Join(r.dir, "writ.yaml"), NoEnv: true})
	must(t, err)
	l, err := p.OpenLedger(t.Context())
	must(t, err)
	r.Live = &app.Live{Project: p, Ledger: l}

	s, err := server.Listen(server.Config{Listen: "127.0.0.1:0", BehindProxy: exposed})
	must(t, err)
	r.url = fmt.Sprint("http://127.0.0.1:", s.Port())
	ended, c := make(chan error), Config{Live: r.Live, Exposed: s.Exposed(), Log: zap.NewNop()}
	go func() { ended <- s.Serve(t.Context(), Mount(t.Context(), c, http.NotFoundHandler())) }()
	t.Cleanup(func() { must(t, <-ended); must(t, l.Close()) })
	return r
}

func (r *rig) token(kind, name string, tier engine.Tier) string {
	_, secret, err := r.Ledger.Issue(r.t.Context(), ledger.Token{Kind: kind, Name: name, Tier: string(tier)}, 0, operator)
	must(r.t, err)
	return secret
}

func (r *rig) note(text, key string) string {
	return fmt.Sprintf(`{"kind":"http.request","params":{"method":"POST","url":%q,"body":%q},"key":%q}`,
		r.board, text, key)
}

// call makes a request with pairs of further headers, and holds the answer against the status and the OpenAPI file.
func (r *rig) call(status int, token, route string, body io.Reader, headers ...string) []byte {
	r.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(r.t.Context(), method, r.url+path, body)
	must(r.t, err)
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	must(r.t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if must(r.t, err); response.StatusCode != status {
		r.t.Fatalf("%s: got %s, want %d: %s", route, response.Status, status, answer)
	}
	r.contract.check(r.t, response, answer)
	return answer
}

func (r *rig) decision(token, route, body string, headers ...string) (f fate) {
	r.t.Helper()
	must(r.t, json.Unmarshal(r.call(http.StatusOK, token, route, strings.NewReader(body), headers...), &f))
	return f
}

// did checks what reached the board, and how many decisions are on record.
func (r *rig) did(decisions int, posts ...string) {
	r.t.Helper()
	found, err := r.Ledger.Find(r.t.Context(), ledger.Filter{}, 100)
	must(r.t, err)
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(found) != decisions || !slices.Equal(r.posted, posts) {
		r.t.Fatalf("there are %d decisions and the posts %q, want %d and %q", len(found), r.posted, decisions, posts)
	}
}
