package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

var revisions = []string{"2025-11-25", "2026-07-28"} // with sessions, and without

// serve starts `writ serve`, whose stderr goes to the file log, and returns the URL of its gateway.
func (s *toolSite) serve() (*exec.Cmd, string) {
	cmd := s.command("serve", "--listen", "127.0.0.1:0", "--json")
	out, err := cmd.StdoutPipe()
	must(s.t, err)
	log, err := os.Create(filepath.Join(s.dir, "log"))
	must(s.t, err)
	defer log.Close()
	cmd.Stderr = log
	must(s.t, cmd.Start())
	s.t.Cleanup(func() {
		if cmd.ProcessState == nil {
			must(s.t, cmd.Process.Signal(syscall.SIGTERM))
			must(s.t, cmd.Wait())
		}
	})
	var started struct{ URL string }
	must(s.t, json.NewDecoder(out).Decode(&started))
	return cmd, started.URL + "/mcp"
}

func (s *toolSite) token(flags ...string) string {
	return strings.TrimSpace(s.run(0, "", append([]string{"token", "create"}, flags...)...))
}

// headers are added to each request.
type headers http.Header

func (h headers) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	for name, values := range h {
		r.Header[name] = values
	}
	return http.DefaultTransport.RoundTrip(r)
}

func (s *toolSite) dial(url, revision, token, run string, options *mcp.ClientOptions) *mcpHost {
	h := headers{"Authorization": {"Bearer " + token}}
	if run != "" {
		h["Writ-Run"] = []string{run}
	}
	transport := &mcp.StreamableClientTransport{Endpoint: url, HTTPClient: &http.Client{Transport: h}, MaxRetries: -1}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "host"}, options).Connect(s.t.Context(), transport,
		&mcp.ClientSessionOptions{ProtocolVersion: revision})
	must(s.t, err)
	s.t.Cleanup(func() { _ = session.Close() }) // the server may be gone
	if got := session.InitializeResult().ProtocolVersion; got != revision {
		s.t.Fatalf("the revision is %s, want %s", got, revision)
	}
	host := &mcpHost{ClientSession: session, toolSite: s}
	s.await("the tools", func() bool { return host.offers("kit__echo") || host.offers("echo") })
	return host
}

// post sends a call of echo with pairs of headers, and returns the status and the answer.
func (s *toolSite) post(url string, pairs ...string) string {
	const call = `{"jsonrpc":"2.0","id":9,"method":"tools/call","params":{"name":"kit__echo"}}`
	r, err := http.NewRequestWithContext(s.t.Context(), http.MethodPost, url, strings.NewReader(call))
	must(s.t, err)
	r.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	for pair := range slices.Chunk(pairs, 2) {
		r.Header.Set(pair[0], pair[1])
	}
	r.Host = r.Header.Get("Host")
	response, err := http.DefaultClient.Do(r)
	must(s.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(s.t, err)
	return fmt.Sprint(response.StatusCode, " ", string(body))
}

func TestGatewayOverServeKeepsRunsApart(t *testing.T) {
	t.Parallel()
	s := newToolSite(t, oneServer, "", "")
	_, url := s.serve()
	url += "?wait=0s"
	for i, revision := range revisions {
		token := s.token("--runs")
		h := s.dial(url, revision, token, "17", nil)
		s.match(h.call("kit__fetch", "{}")+h.call("kit__recall", "{}"), "!"+isError)
		s.match(h.call("kit__send", `{"Writ-Run":"18","run":"18"}`), isError, "flow.send")
		s.match(s.dial(url, revision, token, "17", nil).call("kit__send", "{}"), isError, "flow.send")
		s.wantCalls("send", i)
		s.match(s.dial(url, revision, token, "18", nil).call("kit__send", "{}"), isDone)
	}
	s.match(s.run(0, "", "flow"), `default, in the run 17 of the token \w+: private`, "!run 18")
	one := s.dial(strings.Replace(url, "/mcp", "/mcp/kit", 1), revisions[0], s.token(), "", nil)
	s.match(one.call("echo", "{}"), isDone)
	s.match(one.call("kit__echo", "{}"), "unknown tool")
	one = s.dial(strings.Replace(url, "/mcp", "/mcp/kit/", 1), revisions[0], s.token(), "", nil)
	s.match(one.call("echo", "{}"), isDone)
}

func TestGatewayOverServeTurnsStrangersAway(t *testing.T) {
	t.Parallel()
	s := newToolSite(t, oneServer, "", "")
	_, url := s.serve()
	const auth, session = "Authorization", "Mcp-Session-Id"
	token := s.token()
	own := "Bearer " + token
	s.match(s.post(url), "^401", "writ token create")
	s.match(s.post(url, auth, "Bearer "+s.token("--agent", "prometheus")), "^403", "may call no tool")
	s.match(s.post(url, auth, own, "Writ-Run", "17"), "^403", "--runs")
	s.match(s.post(url, auth, own, "Origin", "https://elsewhere.example"), "^403", "another site")
	s.match(s.post(url, auth, own, "Host", "elsewhere.example"), "^403", "Host")
	s.match(s.post(url+"/kat", auth, own), "^404", "kit")
	s.match(s.post(url+"?wait=soon", auth, own), "^400", "like 20s")
	if s.read("pids") != "" {
		t.Error("a server was started for a stranger")
	}

	h := s.dial(url, revisions[0], token, "", nil)
	s.match(s.post(url, auth, "Bearer "+s.token(), session, h.ID()), "^403")
	s.wantCalls("echo", 0)
	s.match(s.post(url, auth, own, session, h.ID()), "^200", "done")

	for _, revision := range revisions {
		ending := s.token()
		h := s.dial(url, revision, ending, "", nil)
		s.run(0, "", "token", "revoke", ending)
		s.match(h.call("kit__send", "{}"), "Unauthorized")
	}
	waiting := s.token("--approve")
	answer := s.dial(url, revisions[0], waiting, "", nil).begin("kit__send", "{}")
	hold := s.pending()
	s.run(0, "", "token", "revoke", waiting, token)
	s.run(0, "", "approvals", "approve", hold)
	s.match(<-answer, "!"+isDone)
	s.match(s.post(url, auth, own, session, h.ID()), "^401")
	s.wantCalls("send", 0)
	s.wantCalls("echo", 1)
}

func TestGatewayOverServePassesHoldsAndCancellations(t *testing.T) {
	t.Parallel()
	s := newToolSite(t, "{name: kit, command: toolserver, args: [slow]}", "", "")
	server, url := s.serve()
	var changes atomic.Int64
	options := &mcp.ClientOptions{ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) {
		changes.Add(1)
	}}
	var asks *mcpHost
	for i, revision := range revisions {
		asks = s.dial(url, revision, s.token("--approve"), "", options)
		answer := asks.begin("kit__send", "{}")
		s.run(0, "", "approvals", "approve", s.pending())
		s.match(<-answer, isDone)

		ctx, cancel := context.WithCancel(t.Context())
		h := s.dial(url, revision, s.token(), "", nil)
		go func() {
			_, _ = h.CallTool(ctx, &mcp.CallToolParams{Name: "kit__stall", Arguments: map[string]int{"n": i}})
		}()
		s.await("the call", func() bool { return strings.Count(s.read("calls"), "stall ") > i })
		cancel()
		s.await("the server to hear of it", func() bool { return strings.Count(s.read("cancelled"), "stall") > i })
	}
	changes.Store(0)
	s.write("description", "Changed.")
	s.match(s.dial(url, revisions[0], s.token(), "", nil).call("kit__announce", "{}"), isDone)
	s.await("both hosts to hear of the change", func() bool { return changes.Load() >= 2 })

	answer := asks.begin("kit__send", `{"last":true}`)
	s.pending()
	var inFlight []<-chan string
	for _, revision := range revisions {
		inFlight = append(inFlight, s.dial(url, revision, s.token("--runs"), "own", nil).begin("kit__linger", "{}"))
	}
	s.await("the calls", func() bool { return strings.Count(s.read("calls"), "linger ") == 2 })
	must(t, server.Process.Signal(syscall.SIGTERM))
	s.match(<-answer, "holds this call")
	s.write("finish", "now")
	must(t, server.Wait())
	s.match(s.run(0, "", "log"), "(?s)( done .*linger.*){2}")
	for _, answer := range inFlight {
		<-answer // a client may give a session up with its stream
	}
	s.wantCalls("send", 2)
}

func TestGatewayTakesNoEmptyNameForAllServers(t *testing.T) {
	t.Parallel()
	s := newToolSite(t, oneServer, "", "")
	s.match(s.run(1, "", "mcp", "--server", ""), `--server is ""`)
}
