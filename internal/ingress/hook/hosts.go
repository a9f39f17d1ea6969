package hook

import (
	"slices"
	"time"
)

// A Host is a program that asks before it runs a tool. The zero Host blocks every call, and one with only a name blocks
// each that policy does not allow outright.
type Host struct {
	Name string // also that of its agent, and of the server that its built-in tools belong to

	Asks            bool     // it can put a hold to its user, and does not run the call instead
	MaxQuestion     int      // the bytes of reasons that fit in its question, if it has a limit
	BareMCPNames    bool     // it writes server__tool without mcp__ in front
	ProjectVariable string   // in which it names the folder that the agent works on
	SettingsFiles   []string // below the home folder; policy is told when a tool would touch one

	// Install says where the output of `writ hook --print-config` goes. A host without it has a plugin that calls the API.
	Install string
}

// Hosts is the table of them.
var Hosts = []Host{{
	Name: "claude-code", Asks: true, ProjectVariable: "CLAUDE_PROJECT_DIR",
	SettingsFiles: []string{".claude/settings.json", ".claude.json"}, Install: "~/.claude/settings.json",
}, {
	Name: "codex", SettingsFiles: []string{".codex/hooks.json", ".codex/config.toml"},
	Install: "~/.codex/hooks.json, and trust the hook when Codex asks",
}, {
	// It blocks a call, and asks nobody, if its question has more than 512 characters. It counts them after it has spelt
	// out unseen characters and masked secrets, so some room is left for that.
	Name: "openclaw", Asks: true, MaxQuestion: 480, BareMCPNames: true, SettingsFiles: []string{".openclaw/openclaw.json"},
}}

// Find returns the host of a name, or else the zero Host.
func Find(name string) Host {
	if i := slices.IndexFunc(Hosts, func(h Host) bool { return h.Name == name }); i >= 0 {
		return Hosts[i]
	}
	return Host{}
}

// IsHost reports whether the table has a name.
func IsHost(name string) bool { return Find(name).Name != "" }

// Settings returns, as a value for JSON, what makes a host run a command before each tool call. With "|| exit 2" a
// missing program blocks too. The host waits well past the deadline, since it runs the call when it gives up.
func Settings(command string, deadline time.Duration) any {
	type handler struct {
		Type    string `json:"type"`
		Command string `json:"command"`
		Timeout int    `json:"timeout"`
	}
	type group struct {
		Matcher string    `json:"matcher"`
		Hooks   []handler `json:"hooks"`
	}
	run := handler{"command", command + " || exit 2", int((deadline + 40*time.Second).Seconds())}
	return map[string]map[string][]group{"hooks": {event: {{".*", []handler{run}}}}}
}

// Question returns, as a value for JSON, what makes a host ask its user.
func Question(reason string) any {
	type question struct {
		Event    string `json:"hookEventName"`
		Decision string `json:"permissionDecision"`
		Reason   string `json:"permissionDecisionReason"`
	}
	return map[string]question{"hookSpecificOutput": {event, "ask", reason}}
}
