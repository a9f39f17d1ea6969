//go:build npm

package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// TestTheGatewayConforms runs the official suite against the Go SDK's reference server behind `writ serve`. The
// scenarios that fail must be those that the manual lists, and its count must be right.
func TestTheGatewayConforms(t *testing.T) {
	t.Parallel()
	reference := filepath.Join(t.TempDir(), "reference")
	build := exec.Command("go", "build", "-o", reference,
		"github.com/modelcontextprotocol/go-sdk/conformance/everything-server")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	servers := fmt.Sprintf("{name: reference, command: %q}", reference)
	var entries []string
	for line := range strings.Lines(newToolSite(t, servers, "", "").run(0, "", "mcp", "tools", "--json")) {
		var listed struct{ Tool string }
		must(t, json.Unmarshal([]byte(line), &listed))
		entries = append(entries, fmt.Sprintf("%q: []", listed.Tool))
	}
	s := newToolSite(t, servers, "", "reference: {"+strings.Join(entries, ", ")+"}")
	_, address := s.serve()

	// The suite cannot send a token. Host and Origin pass as it wrote them.
	writ, err := url.Parse(strings.TrimSuffix(address, "/mcp"))
	must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(writ)
	proxy.Transport = headers(http.Header{"Authorization": {"Bearer " + s.token()}})
	front := httptest.NewServer(proxy)
	defer front.Close()
	suite := exec.Command(filepath.Join(npmFolder(t), "node_modules/.bin/conformance"), "server", "--suite", "all",
		"--url", front.URL+"/mcp/reference")
	suite.Dir, suite.Env = s.dir, []string{"PATH=" + os.Getenv("PATH")}
	out, _ := suite.CombinedOutput() // it fails if any scenario does

	manual, err := os.ReadFile("../../docs/mcp.md")
	must(t, err)
	passed, all := 0, regexp.MustCompile(`(?m)^(✓|✗) ([\w-]+): (\d+) passed`).FindAllStringSubmatch(string(out), -1)
	for _, scenario := range all {
		passes := scenario[1] == "✓" && scenario[3] != "0"
		if listed := strings.Contains(string(manual), "`"+scenario[2]+"`"); listed == passes {
			t.Errorf("%s passes: %t; the manual leaves it out: %t", scenario[2], passes, listed)
		} else if passes {
			passed++
		}
	}
	if count := fmt.Sprintf("%d of its %d scenarios", passed, len(all)); !strings.Contains(string(manual), count) {
		t.Errorf("the manual does not say %q:\n%s", count, out)
	}
}
