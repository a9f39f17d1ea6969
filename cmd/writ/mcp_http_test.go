package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const webToken = "token-of-the-web-server"

// A webTools is the tool server on loopback. It answers a call with the status in trouble, if there is one.
type webTools struct {
	*toolSite
	url     string
	handler atomic.Pointer[mcp.StreamableHTTPHandler]
	trouble atomic.Int64
	calls   atomic.Int64
}

const hangUp = -1

func newWebTools(t *testing.T, quirk string, allowed bool) *webTools {
	w := new(webTools)
	server := httptest.NewServer(w)
	t.Cleanup(server.Close)
	w.url = server.URL
	origin := map[bool]string{true: strconv.Quote(w.url)}[allowed]
	w.toolSite = newToolSite(t, fmt.Sprintf(
		`{name: kit, url: "%s/mcp", headers: [{name: Authorization, secret_file: token}]}`, w.url), origin, "")
	w.write("token", webToken)
	w.restart(quirk)
	return w
}

// restart forgets every session.
func (w *webTools) restart(quirk string) {
	server := newToolServer(w.dir, quirk)
	w.handler.Store(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server },
		&mcp.StreamableHTTPOptions{Stateless: quirk != "old"}))
}

func (w *webTools) ServeHTTP(out http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	status := 0
	if bytes.Contains(body, []byte(`"tools/call"`)) {
		w.calls.Add(1)
		if status = int(w.trouble.Load()); r.Header.Get("Mcp-Protocol-Version") == "" {
			status = http.StatusBadRequest
		}
	}
	switch {
	case r.Header.Get("Authorization") != "Bearer "+webToken:
		out.WriteHeader(http.StatusUnauthorized)
	case status == hangUp:
		panic(http.ErrAbortHandler)
	case status != 0:
		out.Header().Set("Location", "/elsewhere")
		out.WriteHeader(status)
	default:
		w.handler.Load().ServeHTTP(out, r)
	}
}

func TestGatewayOverHTTPSendsEachCallOnce(t *testing.T) {
	t.Parallel()
	for _, quirk := range []string{"new", "old"} {
		w := newWebTools(t, quirk, true)
		h := w.host("--wait", "0s")
		w.match(h.call("kit__echo", `{"id":`+largeInteger+`}`), isDone)
		w.match(w.read("wire"), `"structuredContent":{"id":`+largeInteger)
		w.restart(quirk)
		w.match(h.call("kit__send", "{}"), isDone)

		w.write("description", "Changed without a word.")
		w.match(h.call("kit__greet", "{}"), isError, "withheld")
		for status, want := range map[int64]string{
			hangUp: "unknown whether", 503: "unknown whether", 307: "unknown whether.*redirect",
			400: "unknown whether", 409: "unknown whether",
			429: "failed: not done", 403: "failed: refused.*check the server's headers",
		} {
			w.trouble.Store(status)
			w.match(h.call("kit__send", fmt.Sprintf(`{"status":%d}`, status)), isError, want)
		}
		if got := w.calls.Load(); got != 9 {
			t.Errorf("the %s server got %d calls, want 9", quirk, got)
		}
	}
}

func TestAnHTTPServerNeedsItsOriginInTheSettings(t *testing.T) {
	t.Parallel()
	w := newWebTools(t, "new", false)
	w.match(w.submit(2, "echo", "{}"), "domains.origin")
	w.match(w.run(0, "", "doctor"), "warn  mcp kit", "for the agent default, .*"+w.url)
	w.write("token", "one-that-has-lapsed")
	w.match(w.run(1, "", "mcp", "tools"), "answered 401", "!lapsed")
	if got := w.calls.Load(); got != 0 {
		t.Errorf("the server got %d calls", got)
	}
}
