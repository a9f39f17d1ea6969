package main

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"
)

// A guardedTools is the tool server behind OAuth, with its provider on another origin. A refresh token serves once.
type guardedTools struct {
	*toolSite
	server, provider string

	mu               sync.Mutex
	asked            url.Values // on the sign-in page
	access, refresh  string
	life             int // of the next access token, in seconds
	issued           []string
	requests, grants int // at the provider, and at its token URL
	client           string
	down             bool
}

func newGuardedTools(t *testing.T, more string, providerAllowed bool) *guardedTools {
	g := &guardedTools{life: 3600}
	var tools http.Handler
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		g.mu.Lock()
		valid := g.access != "" && r.Header.Get("Authorization") == "Bearer "+g.access
		g.mu.Unlock()
		switch {
		case r.URL.Path == "/about":
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"resource":"%s/mcp","authorization_servers":[%q]}`, g.server, g.provider)
		case valid:
			tools.ServeHTTP(w, r)
		default:
			w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer resource_metadata="%s/about", scope="read"`, g.server))
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	provider := httptest.NewServer(http.HandlerFunc(g.provide))
	t.Cleanup(server.Close)
	t.Cleanup(provider.Close)
	g.server, g.provider = server.URL, provider.URL
	origins := fmt.Sprintf("%q", g.server)
	if providerAllowed {
		origins += fmt.Sprintf(", %q", g.provider)
	}
	g.toolSite = newToolSite(t, fmt.Sprintf(`{name: kit, url: "%s/mcp", %s}`, g.server, more), origins, "")
	kit := newToolServer(g.dir, "")
	kit.AddTool(&mcp.Tool{Name: "environment", InputSchema: json.RawMessage(`{"type":"object"}`)}, showHeaders)
	tools = mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return kit },
		&mcp.StreamableHTTPOptions{Stateless: true})
	return g
}

func (g *guardedTools) provide(w http.ResponseWriter, r *http.Request) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.requests++
	w.Header().Set("Content-Type", "application/json")
	switch r.URL.Path {
	case "/.well-known/oauth-authorization-server":
		fmt.Fprintf(w, `{"issuer":%q,"authorization_endpoint":"%[1]s/page","token_endpoint":"%[1]s/token",
			"registration_endpoint":"%[1]s/new","code_challenge_methods_supported":["S256"],
			"token_endpoint_auth_methods_supported":["client_secret_post"]}`, g.provider)
	case "/new":
		w.WriteHeader(http.StatusCreated)
		fmt.Fprint(w, `{"client_id":"registered","token_endpoint_auth_method":"none"}`)
	case "/page":
		g.asked = r.URL.Query()
		http.Redirect(w, r, g.asked.Get("redirect_uri")+"?code=the-code&state="+g.asked.Get("state"), http.StatusFound)
	case "/token":
		g.grants++
		g.client = r.PostFormValue("client_id") + ":" + r.PostFormValue("client_secret")
		valid := r.PostFormValue("grant_type") == "refresh_token" && r.PostFormValue("refresh_token") == g.refresh ||
			oauth2.S256ChallengeFromVerifier(r.PostFormValue("code_verifier")) == g.asked.Get("code_challenge")
		if g.down || !valid || r.PostFormValue("resource") != g.server+"/mcp" {
			w.WriteHeader(map[bool]int{true: http.StatusServiceUnavailable, false: http.StatusBadRequest}[g.down])
			fmt.Fprintf(w, `{"error":"invalid_grant","error_description":"not %s"}`, r.PostFormValue("refresh_token"))
			return
		}
		g.access, g.refresh = rand.Text(), rand.Text()
		g.issued = append(g.issued, g.access, g.refresh)
		fmt.Fprintf(w, `{"access_token":%q,"refresh_token":%q,"token_type":"Bearer","expires_in":%d}`,
			g.access, g.refresh, g.life)
		g.life = 3600
	default:
		http.NotFound(w, r)
	}
}

func (g *guardedTools) with(change func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	change()
}

func (g *guardedTools) wantGrants(n int) {
	g.t.Helper()
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.grants != n {
		g.t.Errorf("the token URL was asked %d times, want %d", g.grants, n)
	}
}

// login plays the person and the browser.
func (g *guardedTools) login() {
	cmd := g.command("login", "kit")
	stderr, err := cmd.StderrPipe()
	must(g.t, cmp.Or(err, cmd.Start()))
	var said strings.Builder
	for lines := bufio.NewScanner(io.TeeReader(stderr, &said)); lines.Scan(); {
		if strings.HasPrefix(lines.Text(), g.provider+"/page") {
			page, err := http.Get(lines.Text())
			must(g.t, err)
			must(g.t, page.Body.Close())
		}
	}
	if err := cmd.Wait(); err != nil {
		g.t.Fatalf("writ login: %v: %s", err, &said)
	}
}

func TestLoginToAServerLastsAndKeepsItsTokens(t *testing.T) {
	t.Parallel()
	g := newGuardedTools(t, "", true)
	g.match(g.run(1, "", "mcp", "tools"), "answered 401: run `writ login kit`")
	g.with(func() { g.life = -1 })
	g.login()
	if info, err := os.Stat(filepath.Join(g.dir, "secrets", "mcp-kit-token.json")); err != nil || info.Mode() != 0o600 {
		t.Errorf("the token file: %v, %v", info, err)
	}

	var processes sync.WaitGroup
	for range 3 { // the token has ended, and only one of them may renew it
		processes.Go(func() { g.match(shown(g.command("mcp", "tools").Output()), "!^error") })
	}
	processes.Wait()
	g.wantGrants(2)

	h := g.host()
	g.match(h.call("kit__environment", "{}"), `Bearer \[CREDENTIAL:writ\]`)
	g.with(func() { g.access = "" })
	g.match(h.call("kit__environment", "{}"), `Bearer \[CREDENTIAL:writ\]`)
	g.wantGrants(3)
	g.match(h.call("kit__send", fmt.Sprintf(`{"text":%q}`, g.issued[len(g.issued)-1])), isError, "denied")
	h.leave()

	g.with(func() { g.access, g.down = "", true })
	said := g.submit(1, "send", "{}")
	g.match(said, "status 503", "!writ login")
	g.with(func() { g.refresh, g.down, g.grants = "revoked", false, 0 })
	said += g.submit(1, "send", "{}") + g.submit(1, "send", "{}") + g.run(0, "", "status")
	g.match(said, "(?s)(has lapsed.*invalid_grant.*writ login kit.*){3}")
	g.wantGrants(1)
	g.wantCalls("send", 0)
	g.login()
	g.match(g.submit(0, "send", "{}"), "done")

	g.configure(fmt.Sprintf(`{name: kit, url: "%s/other"}`, g.server))
	g.match(g.run(1, "", "mcp", "tools"), "for another url")
	for _, token := range g.issued {
		if strings.Contains(said+g.read("wire")+g.read("log")+g.read("state/writ.db")+g.read("state/writ.db-wal"), token) {
			t.Errorf("a token has left the adapter")
		}
	}
}

func TestLoginToAServerTakesARegisteredClient(t *testing.T) {
	t.Parallel()
	g := newGuardedTools(t, "oauth: {client_id: ours, client_secret_file: client, scopes: [read, write]}", true)
	g.write("client", "the-clients-secret")
	g.match(g.run(0, "", "status"), "writ login kit")
	g.with(func() { g.life = -1 })
	g.login()
	g.match(g.submit(0, "echo", "{}"), "done")
	g.wantGrants(2)
	g.with(func() {
		g.match(g.client+" "+g.asked.Get("scope"), "^ours:the-clients-secret (read write|write read)$")
	})
	g.match(g.read("secrets/mcp-kit-token.json"), "!clients-secret")
}

func TestLoginToAServerReachesOnlyAllowedOrigins(t *testing.T) {
	t.Parallel()
	g := newGuardedTools(t, "", false)
	g.match(g.run(2, "", "login", "kit"), fmt.Sprintf(`add %q to agents.default.origins`, g.provider))
	g.match(g.run(1, "", "login", "kat"), "nothing named")
	g.with(func() {
		if g.requests != 0 || g.read("secrets/mcp-kit-token.json") != "" {
			t.Errorf("the provider got %d requests, or a token was saved", g.requests)
		}
	})
	g.configure(oneServer)
	g.match(g.run(1, "", "login", "kit"), "takes no sign-in")
}

func showHeaders(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: fmt.Sprint(r.Extra.Header)}}}, nil
}
