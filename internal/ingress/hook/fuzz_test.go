package hook

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func FuzzACallIsWhatTheHostWrote(f *testing.F) {
	const start = `{"hook_event_name":"PreToolUse","session_id":"s","cwd":"/work",`
	for _, input := range []string{
		start + `"tool_name":"Bash","tool_input":{"command":"ls"},"permission_mode":"dontAsk","new":[1]}`,
		start + `"tool_name":"mcp__writ__files__read","tool_input":{},"permission_mode":"bypassPermissions"}`,
		start + `"tool_name":"mcp__codex__shell","tool_input":{"tool_name":"Read"},"tool_use_id":"t"}`,
		"\ufeff" + start + `"tool_name":"writ__read", "tool_input": {"a":null},"permission_mode":null}`,
		start + `"tool_name":"Bash","tool_input":"ls"}`, `{"hook_event_name":"Stop"}`, `null`,
		start + `"tool_name":"Bash","tool_input":{},"Tool_Name":"mcp__writ__a"}`,
		start + `"tool_name":"Bash","tool_input":{},"permission_mode":"default","cwd":null}`,
	} {
		f.Add([]byte(input))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		for _, h := range Hosts {
			host := h.Name
			call, err := h.Read(Gateway, bytes.NewReader(input))
			if err != nil {
				if !reflect.DeepEqual(call, Call{Moment: call.Moment}) {
					t.Fatalf("%s: refused with %+v", host, call)
				}
				continue
			}
			var fields map[string]json.RawMessage
			if err := json.Unmarshal(bytes.TrimPrefix(input, []byte("\ufeff")), &fields); err != nil {
				t.Fatalf("%s: accepted despite %v", host, err)
			}
			field := func(name string) (text string) {
				_ = json.Unmarshal(fields[name], &text) // empty unless it is a string
				return text
			}
			if call.Moment != Before {
				if event := field("hook_event_name"); event != h.Events.Start && !slices.Contains(h.Events.After, event) {
					t.Fatalf("%s: %q goes undecided", host, event)
				}
				continue
			}
			if field("hook_event_name") != h.Events.before() || call.Conversation != field("session_id") ||
				call.Conversation == "" || len(call.Conversation) > 256 ||
				call.Place.Dir != field("cwd") || !filepath.IsAbs(call.Place.Dir) ||
				!bytes.Equal(call.Arguments, fields["tool_input"]) || call.Arguments[0] != '{' {
				t.Fatalf("%s: read as %+v", host, call)
			}
			unattended := slices.Contains([]string{"bypassPermissions", "dontAsk"}, field("permission_mode")) ||
				string(fields["unattended"]) == "true"
			if call.Asks != (h.Asks && !unattended) {
				t.Fatalf("%s: Asks is %t", host, call.Asks)
			}
			if !h.MCPContext {
				checkTool(t, host, field("tool_name"), call)
			} else if fields["mcp_context"] == nil && (call.Server != host || call.Governed) {
				t.Fatalf("%s: read as %+v", host, call)
			}
		}
	})
}

// Only a built-in tool may have a host for its server, and only the gateway's tools may go undecided.
func checkTool(t *testing.T, host, name string, call Call) {
	unmarked, marked := strings.CutPrefix(name, "mcp__")
	if served := (marked || host == "openclaw") && strings.Contains(unmarked, "__"); !served {
		if call.Server != host || call.Tool != name || name == "" || call.Governed {
			t.Fatalf("%s: the built-in %q is read as %+v", host, name, call)
		}
		return
	}
	joined := call.Server + "__" + call.Tool
	if joined != unmarked && joined != "mcp-"+unmarked || IsHost(call.Server) ||
		call.Governed != strings.HasPrefix(unmarked, Gateway+"__") {
		t.Fatalf("%s: %q is read as %+v", host, name, call)
	}
}
