package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

const (
	oneServer = "{name: kit, command: toolserver}"
	kitTraits = `{echo: [], greet: [], announce: [], complain: [], environment: [], refuse: [writes], ask: [writes],
  stall: [writes], crash: [writes], fetch: [untrusted], recall: [private], send: [writes, sends]}`
)

// A toolSite is a project with MCP servers, whose default agent acts at guarded.
type toolSite struct {
	t   testing.TB
	dir string
}

// newToolSite takes the entries of mcp.servers and of the agent's origins, and more of the settings' tools.
func newToolSite(t testing.TB, servers, origins, tools string) *toolSite {
	s := &toolSite{t, t.TempDir()}
	enginetest.CreateLedger(t, s.dir)
	must(t, os.CopyFS(filepath.Join(s.dir, "policies"), enginetest.Bundle(t, fmt.Sprintf(
		"agents: {default: {origins: [%s], must_earn: false}}\ntools: {kit: %s, %s}", origins, kitTraits, tools), nil)))
	s.configure(servers)
	return s
}

func (s *toolSite) configure(servers string) {
	s.write("writ.yaml", "bundle: policies\nagents: {default: {autonomy: guarded}}\nmcp: {servers: ["+servers+"]}")
}

func (s *toolSite) write(name, text string) {
	must(s.t, os.MkdirAll(filepath.Dir(filepath.Join(s.dir, name)), 0o700))
	must(s.t, os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o600))
}

func (s *toolSite) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(s.dir, name))
	return string(data)
}

// command runs from another folder, as a host would.
func (s *toolSite) command(args ...string) *exec.Cmd {
	cmd := exec.Command("writ", append(args, "--config", filepath.Join(s.dir, "writ.yaml"))...)
	cmd.Dir, cmd.Env = os.TempDir(), childEnv("PATH="+os.Getenv("PATH"), "HOST_SECRET=of-the-host")
	return cmd
}

// run checks a command's exit status, and returns all that it printed.
func (s *toolSite) run(status int, stdin string, args ...string) string {
	s.t.Helper()
	cmd := s.command(args...)
	cmd.Stdin = strings.NewReader(stdin)
	out, _ := cmd.CombinedOutput()
	if got := cmd.ProcessState.ExitCode(); got != status {
		s.t.Fatalf("writ %s: the exit status is %d, want %d:\n%s", args, got, status, out)
	}
	return string(out)
}

func (s *toolSite) submit(status int, tool, arguments string) string {
	s.t.Helper()
	const form = `{"kind":"tool.call","params":{"server":"kit","tool":%q,"arguments":%s}}`
	return s.run(status, fmt.Sprintf(form, tool, arguments), "submit")
}

func (s *toolSite) ledger() *ledger.Ledger {
	l, err := ledger.Open(s.t.Context(), ledger.Config{Source: filepath.Join(s.dir, "state", "writ.db")})
	must(s.t, err)
	s.t.Cleanup(func() { must(s.t, l.Close()) })
	return l
}

// pending waits for a hold, and returns its id.
func (s *toolSite) pending() (id string) {
	l := s.ledger()
	s.await("a hold", func() bool {
		holds, err := l.Approvals(s.t.Context())
		if must(s.t, err); len(holds) > 0 {
			id = holds[0].ID
		}
		return id != ""
	})
	return id
}

func (s *toolSite) await(what string, holds func() bool) {
	s.t.Helper()
	for start := time.Now(); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			s.t.Fatalf("waited in vain for %s", what)
		}
	}
}

// wantCalls checks how often a tool has been called.
func (s *toolSite) wantCalls(tool string, n int) {
	s.t.Helper()
	if got := strings.Count("\n"+s.read("calls"), "\n"+tool+" "); got != n {
		s.t.Errorf("%s was called %d times, want %d", tool, got, n)
	}
}

// match checks a text against patterns. One that begins with ! must not match.
func (s *toolSite) match(text string, patterns ...string) {
	s.t.Helper()
	for _, pattern := range patterns {
		bare, negated := strings.CutPrefix(pattern, "!")
		if regexp.MustCompile(bare).MatchString(text) == negated {
			s.t.Errorf("want %s in:\n%s", pattern, text)
		}
	}
}

// An mcpHost is a client of a running `writ mcp`. The file wire has all that it was sent, and the file log has stderr.
type mcpHost struct {
	*mcp.ClientSession
	*toolSite
	cmd   *exec.Cmd
	stdin io.Closer
}

func (s *toolSite) host(flags ...string) *mcpHost {
	cmd := s.command(append([]string{"mcp", "--list-wait", "2m", "--wait", "2m"}, flags...)...)
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	wire, wireErr := os.Create(filepath.Join(s.dir, "wire"))
	log, logErr := os.Create(filepath.Join(s.dir, "log"))
	cmd.Stderr = log
	must(s.t, errors.Join(inErr, outErr, wireErr, logErr, cmd.Start()))
	h := &mcpHost{toolSite: s, cmd: cmd, stdin: stdin}
	s.t.Cleanup(func() {
		if cmd.ProcessState == nil {
			h.leave()
		}
		if must(s.t, errors.Join(wire.Close(), log.Close())); s.t.Failed() {
			s.t.Log(s.read("log"))
		}
	})
	var err error
	h.ClientSession, err = mcp.NewClient(&mcp.Implementation{Name: "host"}, nil).Connect(s.t.Context(),
		&mcp.IOTransport{Reader: io.NopCloser(io.TeeReader(stdout, wire)), Writer: stdin}, nil)
	must(s.t, err)
	return h
}

// leave hangs up without a word, and waits for the gateway to end well.
func (h *mcpHost) leave() {
	_ = h.stdin.Close()
	must(h.t, h.cmd.Wait())
}

// call returns the result as JSON, or the error's text.
func (h *mcpHost) call(tool, arguments string) string {
	result, err := h.CallTool(h.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	if err != nil {
		return err.Error()
	}
	data, _ := json.Marshal(result)
	return string(data)
}

func (h *mcpHost) begin(tool, arguments string) <-chan string {
	answer := make(chan string, 1)
	go func() { answer <- h.call(tool, arguments) }()
	return answer
}

func (h *mcpHost) offers(tool string) bool {
	list, err := h.ListTools(h.t.Context(), nil)
	must(h.t, err)
	return slices.ContainsFunc(list.Tools, func(t *mcp.Tool) bool { return t.Name == tool })
}
