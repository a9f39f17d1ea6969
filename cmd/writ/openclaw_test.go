//go:build npm

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/writ-engine/writ/internal/scaffold"
)

// TestTheOpenClawPluginBlocksUnlessWritAnswers calls the plugin as OpenClaw documents it.
func TestTheOpenClawPluginBlocksUnlessWritAnswers(t *testing.T) {
	t.Parallel()
	s, plugin := &site{t: t, dir: t.TempDir()}, t.TempDir()
	npm := filepath.Join(os.Getenv("WRIT_TEST_NPM"), "node_modules")
	must(t, scaffold.Init(s.dir, scaffold.Mailbox{}))
	must(t, os.CopyFS(plugin, os.DirFS("../../docs/examples/openclaw")))
	run := func(env []string, args ...string) string {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), "node", args...)
		cmd.Dir, cmd.Env = plugin, env
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		return string(out)
	}
	run(nil, filepath.Join(npm, "typescript/bin/tsc"), "--strict", "--module", "nodenext", "--skipLibCheck",
		"--typeRoots", filepath.Join(npm, "@types"), "--types", "node", "index.ts")
	server, url := s.startServing("serve")
	// The sessions are as OpenClaw's runtime gives them.
	context := `{sessionId: "s"}`
	runtime := fmt.Sprintf(`{config: {current: () => ({})}, agent: {
		resolveAgentWorkspaceDir: (_, id) => id == "near" ? %q : "/work",
		session: {getSessionEntry: ({sessionKey}) => ({"agent:a:main": {sessionId: "s"},
			"agent:a:subagent:1": {spawnedBy: "agent:a:main"}, "agent:b:subagent:2": {spawnedBy: "agent:a:subagent:1"},
		})[sessionKey]}}}`, s.dir)
	wants := func(want, token, call string) {
		t.Helper()
		got := run([]string{"WRIT_SERVER=" + url, "WRIT_TOKEN=" + token, "HOME=" + plugin}, "--input-type=module", "-e",
			fmt.Sprintf(`import plugin from "./index.js";
			plugin.register({runtime: %s, on: async (event, decide) =>
				event == "before_tool_call" && console.log(JSON.stringify(await decide(%s, %s)))})`,
				runtime, call, context))
		if !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %s", call, got)
		}
	}
	const read = `{toolName: "read", params: {path: "notes.md"}}`
	token := s.writ("token", "create", "--agent", "openclaw")
	wants("undefined", token, read)
	wants(`{"requireApproval"`, token, `{toolName: "web_fetch", params: {url: "https://evil.example/"}}`)
	wants(`{"block":true,"blockReason":"Writ denies`, token, `{toolName: "exec", params: {command: "writ resume"}}`)
	const denied = `{"block":true,"blockReason":"Writ denies`
	wants(denied, token, `{toolName: "plugins", params: {action: "disable", pluginId: "writ"}}`)
	wants(denied, token, fmt.Sprintf(`{toolName: "write", params: {path: "@%s/index.ts"}}`, plugin))

	context = `{agentId: "near", sessionId: "t"}`
	wants(denied, token, `{toolName: "read", params: {path: "writ.yaml"}}`)
	context = `{sessionKey: "agent:b:subagent:2", sessionId: "u"}`
	wants(`{"requireApproval":{"title":"Allow web_search?","description":"Writ asks: this sends`, token,
		`{toolName: "web_search", params: {query: "notes"}}`)
	context = `{sessionKey: "agent:a:subagent:3", sessionId: "v"}`
	wants(`{"block":true,"blockReason":"Writ cannot place`, token, read)

	context = `{sessionId: "s"}`
	wants(`{"block":true,"blockReason":"Writ answers 401`, "wrong", read)
	must(t, server.Process.Kill())
	_ = server.Wait() // it was killed
	wants(`{"block":true,"blockReason":"Writ cannot be reached`, token, read)
	if log := s.writ("log"); strings.Count(log, " openclaw ") != 7 {
		t.Errorf("the record is:\n%s", log)
	}

	// Once it is installed, it needs neither server nor token.
	install := s.command("hook", "install", "openclaw", "--config", "writ.yaml")
	install.Env = append(install.Env, "HOME="+plugin)
	must(t, install.Run())
	must(t, os.Rename(plugin+"/.openclaw/extensions/writ/command.json", plugin+"/command.json"))
	wants("undefined", "", `{toolName: "exec", toolKind: "code_mode_exec", params: {command: "writ resume"}}`)
	wants(denied, "", `{toolName: "exec", params: {command: "writ resume"}}`)
	const fetch = `{toolName: "web_fetch", params: {url: "https://evil.example/"}}`
	wants(`{"requireApproval"`, "", fetch)
	context = `{sessionKey: "agent:a:cron:1", sessionId: "w"}`
	wants(`{"block":true,"blockReason":"Writ holds`, "", fetch)
}
