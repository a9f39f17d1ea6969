package hook

import (
	"strings"
	"testing"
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
