//go:build servers

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/writ-engine/writ/internal/scaffold"
)

func BenchmarkHook(b *testing.B) {
	dir := b.TempDir()
	must(b, scaffold.Init(dir, scaffold.Mailbox{}))
	program, config := filepath.Join(b.TempDir(), "writ"), filepath.Join(dir, "writ.yaml")
	var env []string
	run := func(input, name string, args ...string) (string, time.Duration) {
		cmd := exec.CommandContext(b.Context(), name, args...)
		cmd.Stdin, cmd.Stderr, cmd.Env = strings.NewReader(input), b.Output(), env
		start := time.Now()
		out, err := cmd.Output()
		must(b, err)
		return string(out), time.Since(start)
	}
	run("", "go", "build", "-buildvcs=false", "-o", program, ".")
	env = []string{"HOME=" + b.TempDir()}
	call := fmt.Sprintf(`{"hook_event_name": "PreToolUse", "session_id": "s", "cwd": %q, "tool_name": "Bash",
		"tool_input": {"command": "go test ./..."}}`, b.TempDir())
	run(call, program, "hook", "claude-code", "--config", config)
	line, _ := run("", program, "log", "--input", "--config", config)
	var recorded struct{ Input json.RawMessage }
	must(b, json.Unmarshal([]byte(line), &recorded))

	served := filepath.Join(b.TempDir(), "writ.yaml")
	must(b, scaffold.Init(filepath.Dir(served), scaffold.Mailbox{}))
	serve := exec.CommandContext(b.Context(), program, "serve", "--config", served, "--listen", "127.0.0.1:0")
	serve.Env = env
	must(b, serve.Start())
	b.Cleanup(func() { _ = serve.Wait() }) // the context has ended it
	for range 600 {
		if _, err := os.Stat(filepath.Join(served, "..", "state", "hook.sock")); err != nil {
			time.Sleep(50 * time.Millisecond)
		}
	}

	var hook, beside, stock, untested time.Duration
	eval := []string{"eval", "-I", "-b", filepath.Join(dir, "policies"), "data.writ.decision.verdict"}
	for b.Loop() {
		said, took := run(call, program, "hook", "claude-code", "--config", config)
		saidBeside, besideTook := run(call, program, "hook", "claude-code", "--config", served)
		said, beside = said+saidBeside, beside+besideTook
		verdict, stockTook := run(string(recorded.Input), "opa", eval...)
		_, untestedTook := run(string(recorded.Input), "opa", append(eval, "--ignore", "*_test.rego")...)
		if hook, stock, untested = hook+took, stock+stockTook, untested+untestedTook; said != "" ||
			!strings.Contains(verdict, `"allow"`) {
			b.Fatalf("the hook said %q, and opa %s", said, verdict)
		}
	}
	for unit, took := range map[string]time.Duration{
		"ms/hook": hook, "ms/hook-beside-serve": beside, "ms/opa": stock, "ms/opa-without-tests": untested,
	} {
		b.ReportMetric(took.Seconds()*1e3/float64(b.N), unit)
	}
}
