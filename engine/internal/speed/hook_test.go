package speed

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// hooking is a process of writ that lets a host's command run.
func (p project) hooking() side {
	call := fmt.Appendf(nil, `{"hook_event_name": "PreToolUse", "session_id": "s", "cwd": %q, "tool_name": "Bash",
		"tool_input": {"command": "go test ./..."}}`, p.b.TempDir())
	return timed(func() {
		if said := p.run(call, p.writ, "hook", "claude-code", "--config", p.config()); len(said) > 0 {
			p.b.Fatalf("the hook said %s", said)
		}
	})
}

// deciding is a process of writ that decides the usual action.
func (p project) deciding() side {
	return timed(func() { must(p.b, expect(p.run(usual, p.writ, "decide", "--guarded"), allowed)) })
}

// projects returns one of this build, and one of the release.
func (with *builds) projects(b *testing.B) (ours, released project) {
	writ, _ := with.released(b)
	return newProject(b, with.ours(b), origin), newProject(b, writ, origin)
}

func (with *builds) hook(b *testing.B) []row {
	p, released := with.projects(b)
	address := freeAddress(b)
	p.serve(address, p.writ, "serve", "--config", p.config(), "--listen", address)
	for start := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		if _, err := os.Stat(filepath.Join(p.dir, "state", "hook.sock")); err == nil || time.Since(start) > time.Minute {
			must(b, err)
			break
		}
	}
	ms := interleave(b, p.hooking(), released.hooking())
	return []row{{"a hook, while writ serve runs; " + release, ms[0], ms[1], "ms", timesFaster(5)}}
}

func (with *builds) cold(b *testing.B) []row {
	p, released := with.projects(b)
	hooking := p.hooking()
	hooking()
	var call struct{ Input json.RawMessage }
	must(b, json.Unmarshal(p.run(nil, p.writ, "log", "--input"), &call))
	ms := interleave(b, hooking, p.evaluating(call.Input), released.hooking(),
		p.deciding(), p.evaluating(p.run(usual, p.writ, "decide", "--guarded", "--input")), released.deciding())
	return []row{
		{"a cold hook; opa eval without the tests", ms[0], ms[1], "ms", atMost(1)},
		{"  the same; " + release, ms[0], ms[2], "ms", noTarget},
		{"a cold writ decide; opa eval without the tests", ms[3], ms[4], "ms", atMost(1)},
		{"  the same; " + release, ms[3], ms[5], "ms", noTarget},
	}
}
