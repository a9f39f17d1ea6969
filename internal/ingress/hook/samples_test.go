//go:build samples

package hook_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/writ-engine/writ/engine/action"
)

// The calls are decided as Claude Code would send them, and each question counts as answered with yes.
func TestRealCodingCallsMeetFewQuestions(t *testing.T) {
	data, err := os.ReadFile(filepath.Join(os.Getenv("WRIT_TEST_SAMPLES"), "coding-calls.jsonl"))
	must(t, err)
	c := newCoder(t, "claude-code", "")
	calls, questions, usesWeb := 0, map[string]int{}, map[string]bool{}
	for line := range strings.Lines(string(data)) {
		var call struct {
			Conversation, Tool, Cwd string
			Input                   json.RawMessage
		}
		must(t, json.Unmarshal([]byte(line), &call))
		d := c.read(fmt.Sprintf(`{"hook_event_name": "PreToolUse", "session_id": %q, "cwd": %q, "tool_name": %q,
			"tool_input": %s}`, call.Conversation, call.Cwd, call.Tool, call.Input))
		calls++
		usesWeb[call.Conversation] = usesWeb[call.Conversation] || strings.HasPrefix(call.Tool, "Web")
		switch d.Verdict {
		case action.Deny:
			t.Errorf("%s: denied: %+v", line, d.Reasons)
		case action.Hold:
			questions[call.Conversation]++
			t.Logf("%s %s %.100s: %s", call.Conversation, call.Tool, call.Input, d.Reasons[0].Rule)
		}
	}
	all, withoutWeb := 0, 0
	for conversation, count := range questions {
		if all += count; !usesWeb[conversation] {
			withoutWeb += count
		}
	}
	t.Logf("%d calls met %d questions, %d of them in conversations with no web tool", calls, all, withoutWeb)
	if calls != 528 || all > 30 || withoutWeb > 12 {
		t.Error("want 528 calls, at most 30 questions, and at most 12 of those")
	}
}
