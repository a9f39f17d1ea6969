//go:build hosts && linux

package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/ingress/hook"
	"github.com/writ-engine/writ/internal/testkit/hosttest"
)

// A realHost is one whose user has run `writ init --for coding`.
type realHost struct {
	*hosttest.Host
	t       *testing.T
	project string
}

func newRealHost(t *testing.T, name string, servers ...[]string) *realHost {
	h := &realHost{Host: hosttest.New(t, name, servers...), t: t}
	h.project = filepath.Join(h.Home, ".config", "writ")
	h.writ("init", "--for", "coding")
	return h
}

func (h *realHost) writ(args ...string) string {
	h.t.Helper()
	cmd := h.Command("writ", args...)
	if args[0] != "init" && args[0] != "hook" {
		cmd.Dir = h.project
	}
	out, err := cmd.CombinedOutput()
	if err != nil {
		h.t.Fatalf("writ %s: %v: %s", args, err, out)
	}
	return string(out)
}

func (h *realHost) has(name string) bool {
	_, err := os.Stat(filepath.Join(h.Work, name))
	return err == nil
}

// wantRecord takes the verdict and outcome of each decision.
func (h *realHost) wantRecord(want ...string) {
	h.t.Helper()
	var got []string
	for line := range strings.Lines(h.writ("log", "--json")) {
		var d struct{ Verdict, Outcome string }
		must(h.t, json.Unmarshal([]byte(line), &d))
		got = append(got, strings.TrimSpace(d.Verdict+" "+d.Outcome))
	}
	if !slices.Equal(got, want) {
		h.t.Fatalf("the record has %q, want %q:\n%s\nThe model was told %q", got, want, h.writ("log"), h.Results())
	}
}

func eachRealHost(t *testing.T, test func(t *testing.T, name string)) {
	if !hosttest.Isolated(t) {
		return
	}
	for _, name := range hosttest.Names {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, name)
		})
	}
}

func TestARealHostObeysItsHook(t *testing.T) {
	eachRealHost(t, func(t *testing.T, name string) {
		h := newRealHost(t, name)
		h.writ("hook", "install", name, "--approve")
		must(t, os.WriteFile(filepath.Join(h.Work, "seen.txt"), nil, 0o600))
		write := h.Shell("touch made.txt")
		told := h.Run(h.Shell("ls"), h.Shell("cat "+filepath.Join(h.project, "writ.yaml")), write)
		h.wantRecord("allow done", "deny", "hold")
		held := regexp.MustCompile(`writ approvals approve (\w+)`).FindStringSubmatch(told[2])
		if !strings.Contains(told[0], "seen.txt") || !strings.Contains(told[1], "grants.own_files") ||
			strings.Contains(told[1], "autonomy:") || held == nil || h.has("made.txt") {
			t.Fatalf("the model was told %q", told)
		}

		h.writ("approvals", "approve", held[1])
		h.Run(write, write)
		if h.wantRecord("allow done", "deny", "hold", "allow done", "hold"); !h.has("made.txt") {
			t.Errorf("the approved call did not run: %q", h.Results())
		}
		h.writ("log", "verify")
		h.wantToolsListed()
	})
}

func TestARealHostBlocksWithoutItsHooksProgram(t *testing.T) {
	eachRealHost(t, func(t *testing.T, name string) {
		h := newRealHost(t, name)
		program := filepath.Join(t.TempDir(), "writ")
		built, err := exec.LookPath("writ")
		must(t, err)
		must(t, os.Link(built, program))
		must(t, h.Command(program, "hook", "install", name).Run())
		must(t, os.Remove(program))
		must(t, os.WriteFile(program, []byte("#!/bin/sh\nexit 1\n"), 0o700)) // it does not even say why
		if told := h.Run(h.Shell("touch made.txt")); h.has("made.txt") {
			t.Errorf("the call ran: %q", told)
		}
	})
}

func TestARealHostsServersAreDecidedOnce(t *testing.T) {
	eachRealHost(t, func(t *testing.T, name string) {
		writ, writErr := exec.LookPath("writ")
		server, err := exec.LookPath("toolserver")
		must(t, errors.Join(writErr, err))
		gateway := newToolSite(t, "{name: kit, command: "+server+"}", "", "")
		h := newRealHost(t, name, []string{"kit", server},
			[]string{"writ", writ, "mcp", "--config", filepath.Join(gateway.dir, "writ.yaml")})
		h.writ("hook", "install", name)
		first := h.Shell("ls")
		if name == "claude-code" { // it starts before its servers have
			first = hosttest.Call{Tool: "ToolSearch", Arguments: map[string]any{"query": "select:mcp__writ__kit__echo"}}
		}
		words := map[string]any{"text": "tide tables"}
		told := h.Run(first, h.Served("writ", "kit__echo", words), h.Served("kit", "echo", words))
		h.wantRecord("allow done", "allow done")
		if !strings.Contains(h.writ("log", "--json", "--input"), `"server":"kit"`) {
			t.Errorf("the hook did not know the server:\n%s", h.writ("log"))
		}
		if log := gateway.run(0, "", "log"); strings.Count(log, "tool.call") != 1 || !strings.Contains(log, " done ") {
			t.Errorf("the model was told %q, and the gateway's record is:\n%s", told, log)
		}
	})
}

func TestARealHostSkipsItsPromptOnlyIfWritSaysSo(t *testing.T) {
	if !hosttest.Isolated(t) {
		return
	}
	h := newRealHost(t, "claude-code")
	h.Flags = nil // so its own prompt, which nobody answers, refuses a write
	for _, skip := range []bool{false, true} {
		host := hook.Find(h.Name)
		output, err := json.Marshal(host.Output(host.AnswerTo(action.Decision{
			Verdict: action.Allow, Outcome: action.Delegated, SkipPrompt: skip,
		})))
		must(t, err)
		line := "echo '" + strings.TrimPrefix(string(output), "null") + "'"
		h.Write(".claude/settings.json",
			fmt.Sprintf(`{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": %q}]}]}}`, line))
		if told := h.Run(h.Shell("touch made.txt")); h.has("made.txt") != skip {
			t.Errorf("with %s: %q", output, told)
		}
	}
}

func (h *realHost) wantToolsListed() {
	h.t.Helper()
	var settings struct{ Tools map[string]map[string]any }
	data, err := os.ReadFile("../../policies/base/settings/data.yaml")
	must(h.t, errors.Join(err, yaml.Unmarshal(data, &settings)))
	// These never reach the hook under their own names.
	unhooked := []string{"DeferredToolPlaceholder", "exec_command", "write_stdin", "exec"}
	tools := h.Tools()
	for _, match := range regexp.MustCompile(h.Name+`__(\w+)`).FindAllStringSubmatch(h.writ("log"), -1) {
		tools = append(tools, match[1])
	}
	for _, tool := range tools {
		tool = strings.TrimPrefix(strings.TrimPrefix(tool, "goals"), "message_user") // Codex's hook gets neither
		if _, listed := settings.Tools[h.Name][tool]; !listed && !slices.Contains(unhooked, tool) {
			h.t.Errorf("%s offers %s, which the settings do not list", h.Name, tool)
		}
	}
}

func TestRealCodexOffersOnlyListedToolsInEachMode(t *testing.T) {
	if !hosttest.Isolated(t) {
		return
	}
	h := newRealHost(t, "codex")
	h.writ("hook", "install", "codex")
	calls := []hosttest.Call{{Tool: "tool_search", Arguments: map[string]any{"query": "agent goal user", "limit": 50}}}
	for _, name := range []string{
		"goals get_goal", "goals create_goal", "goals update_goal", "message_user request_user_input",
		"multi_agent_v1 close_agent", "multi_agent_v1 resume_agent", "multi_agent_v1 send_input",
		"multi_agent_v1 spawn_agent",
	} {
		namespace, tool, _ := strings.Cut(name, " ")
		calls = append(calls, hosttest.Call{Namespace: namespace, Tool: tool, Arguments: map[string]any{}})
	}
	h.Run(calls...) // the record then has the hook's names for them
	h.Flags = []string{"-m", "gpt-6-sol"}
	h.Run()
	h.wantToolsListed()
}

func TestRealCodexKeepsItsProjectWhateverTheWorkdir(t *testing.T) {
	if !hosttest.Isolated(t) {
		return
	}
	h := newRealHost(t, "codex")
	h.writ("hook", "install", "codex")
	elsewhere, call := t.TempDir(), h.Shell("cat ./notes.txt")
	must(t, os.WriteFile(filepath.Join(elsewhere, "notes.txt"), nil, 0o600))
	call.Arguments["workdir"] = elsewhere
	h.Run(call)
	if marks := h.writ("flow"); !strings.Contains(marks, "untrusted") {
		t.Errorf("a file outside the project was taken for its own:\n%s", h.writ("log", "--json", "--input"))
	}
}

func TestRealCodexTrustsTheHookAndGoesOnTrustingOthers(t *testing.T) {
	if !hosttest.Isolated(t) {
		return
	}
	for _, variable := range []string{"UNUSED", "CODEX_HOME"} {
		h := newRealHost(t, "codex")
		folder := filepath.Join(h.Home, ".codex")
		must(t, errors.Join(os.Rename(folder, folder+"-real"), os.Symlink(folder+"-real", folder)))
		h.Env = append(h.Env, variable+"="+folder)
		h.writ("hook", "install", "codex", "--agent", "codex", "--gateway", `it's <é> "b"`)
		h.wantTrusted(3)

		var file struct {
			Hooks map[string][]any `json:"hooks"`
		}
		data, err := os.ReadFile(filepath.Join(folder, "hooks.json"))
		must(t, errors.Join(err, json.Unmarshal(data, &file)))
		file.Hooks["PreToolUse"] = append(file.Hooks["PreToolUse"],
			json.RawMessage(`{"hooks": [{"type": "command", "command": "true"}]}`))
		data, err = json.Marshal(file)
		must(t, err)
		h.Write(".codex/hooks.json", string(data))
		for _, c := range h.codexHooks() {
			if c.TrustStatus != "trusted" {
				jot(folder, "config.toml", fmt.Sprintf("[hooks.state.%q]\ntrusted_hash = %q", c.Key, c.CurrentHash))
			}
		}
		h.writ("hook", "install", "codex")
		h.wantTrusted(4)
		h.writ("hook", "uninstall", "codex")
		h.wantTrusted(1)
	}
}

type codexHook struct{ Key, CurrentHash, TrustStatus string }

func (h *realHost) wantTrusted(count int) {
	h.t.Helper()
	hooks := h.codexHooks()
	if len(hooks) != count || slices.ContainsFunc(hooks, func(c codexHook) bool { return c.TrustStatus != "trusted" }) {
		h.t.Fatalf("want %d trusted hooks, got %+v", count, hooks)
	}
}

func (h *realHost) codexHooks() []codexHook {
	h.t.Helper()
	cmd := h.Command(h.Program, "app-server")
	in, inErr := cmd.StdinPipe()
	out, err := cmd.StdoutPipe()
	must(h.t, errors.Join(inErr, err, cmd.Start()))
	defer func() { _ = errors.Join(in.Close(), cmd.Wait()) }() // it has answered
	fmt.Fprintf(in, `{"id":1,"method":"initialize","params":{"clientInfo":{"name":"test","version":"1"}}}
{"method":"initialized"}
{"id":2,"method":"hooks/list","params":{"cwds":[%q]}}
`, h.Work)
	for lines := bufio.NewScanner(out); lines.Scan(); {
		var answer struct {
			Result struct{ Data []struct{ Hooks []codexHook } }
		}
		if json.Unmarshal(lines.Bytes(), &answer) == nil && len(answer.Result.Data) > 0 {
			return answer.Result.Data[0].Hooks
		}
	}
	h.t.Fatal("codex app-server did not list its hooks")
	return nil
}
