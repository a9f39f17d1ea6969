//go:build servers

package main

import (
	"encoding/json"
	"fmt"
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
	run := func(input, name string, args ...string) (string, time.Duration) {
		cmd := exec.CommandContext(b.Context(), name, args...)
		cmd.Stdin, cmd.Stderr = strings.NewReader(input), b.Output()
		start := time.Now()
		out, err := cmd.Output()
		must(b, err)
		return string(out), time.Since(start)
	}
	run("", "go", "build", "-buildvcs=false", "-o", program, ".")
	call := fmt.Sprintf(`{"hook_event_name": "PreToolUse", "session_id": "s", "cwd": %q, "tool_name": "Bash",
		"tool_input": {"command": "go test ./..."}}`, b.TempDir())
	run(call, program, "hook", "claude-code", "--config", config)
	line, _ := run("", program, "log", "--input", "--config", config)
	var recorded struct{ Input json.RawMessage }
	must(b, json.Unmarshal([]byte(line), &recorded))

	var hook, stock, untested time.Duration
	eval := []string{"eval", "-I", "-b", filepath.Join(dir, "policies"), "data.writ.decision.verdict"}
	for b.Loop() {
		said, took := run(call, program, "hook", "claude-code", "--config", config)
		verdict, stockTook := run(string(recorded.Input), "opa", eval...)
		_, untestedTook := run(string(recorded.Input), "opa", append(eval, "--ignore", "*_test.rego")...)
		if hook, stock, untested = hook+took, stock+stockTook, untested+untestedTook; said != "" ||
			!strings.Contains(verdict, `"allow"`) {
			b.Fatalf("the hook said %q, and opa %s", said, verdict)
		}
	}
	for unit, took := range map[string]time.Duration{"ms/hook": hook, "ms/opa": stock, "ms/opa-without-tests": untested} {
		b.ReportMetric(took.Seconds()*1e3/float64(b.N), unit)
	}
}
