package hosttest

import (
	"context"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

// installedVariable names a copy of cmd/writ/testdata/hosts in which npm has installed them.
const installedVariable = "WRIT_TEST_HOSTS"

// Names are those of the hosts.
var Names = []string{"claude-code", "codex", "gemini"}

// A Host is a real one, which is headless and has no prompts of its own in the way.
type Host struct {
	*Model
	Name       string
	Home, Work string
	URL        string   // of the model
	Env        []string // all that it gets
	Program    string
	Flags      []string

	t       *testing.T
	started bool
}

// New starts a model and makes a home for a host. Each server is an MCP server's name and then its command.
func New(t *testing.T, name string, servers ...[]string) *Host {
	interfaces, err := net.Interfaces()
	if enginetest.Must(t, err); slices.ContainsFunc(interfaces, func(i net.Interface) bool {
		return i.Flags&(net.FlagUp|net.FlagLoopback) == net.FlagUp
	}) {
		t.Fatal("a real host must have no network but loopback: call Isolated first")
	}
	installed := filepath.Join(os.Getenv(installedVariable), "node_modules")
	if !filepath.IsAbs(installed) {
		t.Fatal(installedVariable + " is not set: run `.ci/run hosts`")
	}
	h := &Host{Model: &Model{}, Name: name, Home: t.TempDir(), Work: t.TempDir(), t: t}
	server := httptest.NewServer(h.Model)
	t.Cleanup(server.Close)
	h.URL, h.Program = server.URL, filepath.Join(installed, ".bin", name)
	h.Env = []string{"HOME=" + h.Home, "TMPDIR=" + t.TempDir(), "PATH=" + os.Getenv("PATH")}
	listed := object{}
	for _, words := range servers {
		listed[words[0]] = object{"command": words[1], "args": words[2:]}
	}
	switch name {
	case "claude-code": // its package would need its install script to find this
		platform := "claude-code-linux-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
		h.Program = filepath.Join(installed, "@anthropic-ai", platform, "claude")
		h.Flags = []string{"--allowedTools=Bash,Write,Read,mcp__writ,mcp__kit"}
		h.Env = append(h.Env, "ANTHROPIC_BASE_URL="+h.URL, "ANTHROPIC_API_KEY=dummy", "DISABLE_TELEMETRY=1",
			"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_ERROR_REPORTING=1", "DISABLE_AUTOUPDATER=1")
		h.Write(".claude.json", marshal(object{"mcpServers": listed}))
	case "codex":
		h.Flags, h.Env = []string{"-m", "gpt-5.5"}, append(h.Env, "MOCK_API_KEY=dummy")
		settings := fmt.Sprintf(codexSettings, h.URL)
		for _, words := range servers {
			settings += fmt.Sprintf(codexServer, words[0], words[1], marshal(words[2:]))
		}
		h.Write(".codex/config.toml", settings)
	case "gemini":
		h.Flags = []string{"-m", "gemini-2.5-pro", "--approval-mode", "yolo"}
		h.Env = append(h.Env, "GOOGLE_GEMINI_BASE_URL="+h.URL, "GEMINI_API_KEY=dummy", "GEMINI_CLI_NO_RELAUNCH=true")
		h.Write(".gemini/settings.json", fmt.Sprintf(geminiSettings, marshal(listed)))
	}
	return h
}

const (
	codexSettings = `model_provider = "mock"
sandbox_mode = "workspace-write"
check_for_update_on_startup = false
web_search = "disabled"
model_providers.mock = {name = "mock", base_url = "%s/v1", wire_api = "responses", env_key = "MOCK_API_KEY"}
analytics.enabled = false
feedback.enabled = false
features = {apps = false, plugins = false, daemon_auto_start = false, daemon_updates = false}
`
	codexServer = `
[mcp_servers.%s]
command = %q
args = %s
required = true # else the first call can come before the tools exist
default_tools_approval_mode = "approve"
`
	geminiSettings = `{
  // Nothing may leave.
  "privacy": {"usageStatisticsEnabled": false},
  "telemetry": {"enabled": false},
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
  "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": false}},
  "mcpServers": %s
}
`
)

// Write makes a file in the host's home.
func (h *Host) Write(name, text string) {
	path := filepath.Join(h.Home, name)
	enginetest.Must(h.t, os.MkdirAll(filepath.Dir(path), 0o700))
	enginetest.Must(h.t, os.WriteFile(path, []byte(text), 0o600))
}

// Shell returns the call of the host's tool for commands.
func (h *Host) Shell(line string) Call {
	return map[string]Call{
		"claude-code": {Tool: "Bash", Arguments: object{"command": line}},
		"codex":       {Tool: "exec_command", Arguments: object{"cmd": line, "login": false}},
		"gemini":      {Tool: "run_shell_command", Arguments: object{"command": line}},
	}[h.Name]
}

// Served returns the call of an MCP server's tool.
func (h *Host) Served(server, tool string, arguments object) Call {
	return map[string]Call{
		"claude-code": {Tool: "mcp__" + server + "__" + tool, Arguments: arguments},
		"codex":       {Namespace: "mcp__" + server, Tool: tool, Arguments: arguments},
		"gemini":      {Tool: "mcp_" + server + "_" + tool, Arguments: arguments},
	}[h.Name]
}

// Args returns the arguments that start a conversation, or go on with the last one.
func (h *Host) Args(resume bool) []string {
	args, again := []string{"-p", "go"}, []string{"--continue"}
	switch h.Name {
	case "codex":
		if args = slices.Concat([]string{"exec", "--skip-git-repo-check"}, h.Flags); resume {
			args = append(args, "resume", "--last")
		}
		return append(args, "go")
	case "gemini":
		again = []string{"--resume", "latest"}
	}
	if resume {
		args = append(args, again...)
	}
	return append(args, h.Flags...)
}

// Command returns one that runs in the host's folder and environment.
func (h *Host) Command(program string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(h.t.Context(), 2*time.Minute)
	h.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, program, args...) //nolint:gosec // the test names it
	cmd.Dir, cmd.Env, cmd.WaitDelay = h.Work, h.Env, 5*time.Second
	return cmd
}

// Run has the model ask for calls, in the conversation of any earlier run, and returns what it was told of each. A host
// reports success whatever was blocked.
func (h *Host) Run(calls ...Call) []string {
	h.t.Helper()
	earlier := len(h.Results())
	h.Script(calls...)
	out, err := h.Command(h.Program, h.Args(h.started)...).CombinedOutput()
	results := h.Results()
	if h.started = true; err != nil || len(results) != earlier+len(calls) || len(h.Tools()) == 0 {
		h.t.Fatalf("%s: %v, with the results %q:\n%s", h.Name, err, results, out)
	}
	return results[earlier:]
}
