package hook

import (
	"fmt"
	"strings"
	"testing"

	"github.com/writ-engine/writ/engine/action"
)

func TestAHostBlocksUnlessItsEntrySaysOtherwise(t *testing.T) {
	const input = `{"hook_event_name":"PreToolUse","session_id":"s","cwd":"/work","tool_name":"Bash","tool_input":{}}`
	if call, err := Find("unknown").Read(Gateway, strings.NewReader(input)); err == nil {
		t.Errorf("the zero Host read %+v", call)
	}
	if call, err := (Host{Name: "new"}).Read(Gateway, strings.NewReader(input)); err != nil || call.Asks {
		t.Errorf("a host with only a name read %+v, %v", call, err)
	}
}

func TestGeminiNamesAServerOnlyInItsContext(t *testing.T) {
	for fields, want := range map[string]string{
		`"mcp_a_b_c", "mcp_context": {"server_name": "a_b", "tool_name": "c"}`:       "a_b c false",
		`"mcp_writ_x_c", "mcp_context": {"server_name": "writ_x", "tool_name": "c"}`: "writ_x c false",
		`"mcp_writ_x_c", "mcp_context": {"server_name": "writ", "tool_name": "x_c"}`: "writ x_c true",
		`"mcp_gemini_c", "mcp_context": {"server_name": "gemini", "tool_name": "c"}`: "mcp-gemini c false",
		`"mcp__writ__c"`: "gemini mcp__writ__c false",
	} {
		call, err := Find("gemini").Read(Gateway, strings.NewReader(
			`{"hook_event_name":"BeforeTool","session_id":"s","cwd":"/work","tool_input":{},"tool_name":`+fields+"}"))
		if got := fmt.Sprint(call.Server, " ", call.Tool, " ", call.Governed); err != nil || got != want {
			t.Errorf("%s: got %s, %v", fields, got, err)
		}
	}
}

func TestOnlyClaudeCodeSkipsItsPromptAndNotWhilePlanning(t *testing.T) {
	allow := action.Decision{Verdict: action.Allow, Outcome: action.Delegated, SkipPrompt: true}
	for _, h := range Hosts {
		for _, mode := range []string{"default", "plan"} {
			call, err := h.Read(Gateway, strings.NewReader(fmt.Sprintf(`{"hook_event_name":%q,"session_id":"s","cwd":"/",
				"permission_mode":%q,"tool_name":"a","tool_input":{}}`, h.Events.before(), mode)))
			if a := call.Host.AnswerTo(allow); err != nil || a.SkipPrompt != (h.Name == "claude-code" && mode != "plan") {
				t.Errorf("%s in %s: %+v, %v", h.Name, mode, a, err)
			}
		}
	}
}
