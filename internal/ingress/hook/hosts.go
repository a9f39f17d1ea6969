package hook

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
)

// A Host is a program that asks before it runs a tool. The zero Host blocks every call, and one with only a name blocks
// each that policy does not allow outright.
type Host struct {
	Name   string // also that of its agent, and of the server that its built-in tools belong to
	Events Events

	Asks        bool // it can put a hold to its user, and does not run the call instead
	MaxQuestion int  // the bytes of reasons that fit in its question, if it has a limit
	SkipsPrompt bool // it can be told not to ask about a call
	NeedsReason bool // it runs the call if a hook that blocks has printed nothing

	// Unattended tells from the hook's environment that nobody is there to be asked.
	Unattended func(getenv func(string) string) bool

	BareMCPNames    bool   // it writes server__tool without mcp__ in front
	MCPContext      bool   // it names server and tool in mcp_context, since they cannot be told from the joined name
	ProjectVariable string // in which it names the folder that the agent works on

	Settings  Settings
	Sandboxed Sandboxed
}

// Events are a host's names for the moments at which it runs a hook.
type Events struct {
	Start  string   // a conversation starts or is resumed
	Before string   // it is about to make a call; PreToolUse if empty
	After  []string // it has made one
}

// Settings say where a host keeps its hooks, and in what form.
type Settings struct {
	Folder         string   // below the home folder
	FolderVariable string   // names another folder in its place
	HomeVariable   string   // names another home
	File           string   // in the folder: it has the hooks
	Guarded        []string // the others there, or with ../ beside it, about which policy is told

	Comments     bool   // File may have them
	Milliseconds bool   // the unit of a hook's timeout, or else seconds
	TrustFile    string // in the folder: TOML with the hash of each hook that may run
	Plugin       bool   // the hook is a plugin, which File enables, and File is JSON5

	// Off has the settings that turn the hook off, by their dotted keys, and each one's value for that.
	Off map[string]bool
	// Layers are other files that may have those: below the working directory or, with a leading slash, the root.
	Layers []string
	Caveat string // for whoever installs the hook
}

const preToolUse = "PreToolUse"

// Hosts is the table of them.
var Hosts = []Host{{
	Name: "claude-code", Events: Events{"SessionStart", preToolUse, []string{"PostToolUse", "PostToolUseFailure"}},
	Asks: true, SkipsPrompt: true, ProjectVariable: "CLAUDE_PROJECT_DIR",
	Unattended: func(getenv func(string) string) bool {
		if attended := getenv("CLAUDE_CODE_SESSION_ATTENDED"); attended != "" {
			return attended != "1"
		}
		return strings.HasPrefix(getenv("CLAUDE_CODE_ENTRYPOINT"), "sdk-") // -p and the SDKs
	},
	Settings: Settings{
		Folder: ".claude", FolderVariable: "CLAUDE_CONFIG_DIR", File: "settings.json",
		Guarded: []string{"../.claude.json", ".claude.json"},
		Off:     map[string]bool{"disableAllHooks": true, "allowManagedHooksOnly": true},
		Layers: []string{
			".claude/settings.json", ".claude/settings.local.json", "/etc/claude-code/managed-settings.json",
			"/Library/Application Support/ClaudeCode/managed-settings.json",
		},
	},
	Sandboxed: Sandboxed{
		Commands: []string{"claude", "@anthropic-ai/claude-code"}, Rewrites: []string{".claude.json"},
		// Else it asks for updates, plugins and telemetry at origins that are not granted.
		Variables: []string{
			"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL=1",
		},
		// Its first screens would have the user sign in, and advise against the key, which it knows by its end.
		Seeds: []Seed{{Name: ".claude.json",
			Text: `{"hasCompletedOnboarding": true, "customApiKeyResponses": {"approved": [$END], "rejected": []}}`}},
	},
}, {
	Name: "codex", Events: Events{"SessionStart", preToolUse, []string{"PostToolUse"}}, NeedsReason: true,
	Settings: Settings{
		Folder: ".codex", FolderVariable: "CODEX_HOME", File: "hooks.json", TrustFile: "config.toml",
		Off:    map[string]bool{"features.hooks": false, "features.codex_hooks": false},
		Layers: []string{".codex/config.toml"},
	},
	Sandboxed: Sandboxed{Commands: []string{"codex", "@openai/codex"}, Seeds: []Seed{
		{Name: ".codex/config.toml", Text: `sandbox_mode = "danger-full-access" # its own sandbox cannot be nested in Writ's
check_for_update_on_startup = false
web_search = "disabled" # a prompt that offers the provider's search is a send, so each would be a question

[projects.$DIR]
trust_level = "trusted"
`},
		{Name: ".codex/auth.json", Text: `{"OPENAI_API_KEY": $KEY}`, Key: "OPENAI_API_KEY"},
	}},
}, {
	// It can ask, but gives a hook no sign of whether anybody is there. So each hold is queued.
	Name: "gemini", Events: Events{"SessionStart", "BeforeTool", []string{"AfterTool"}}, NeedsReason: true,
	MCPContext: true, ProjectVariable: "GEMINI_PROJECT_DIR",
	Settings: Settings{
		Folder: ".gemini", HomeVariable: "GEMINI_CLI_HOME", File: "settings.json", Comments: true, Milliseconds: true,
		Guarded: []string{"trustedFolders.json", ".env"}, Off: map[string]bool{"hooksConfig.enabled": false},
		Layers: []string{
			".gemini/settings.json", "/etc/gemini-cli/settings.json", "/Library/Application Support/GeminiCli/settings.json",
		},
		Caveat: "Gemini CLI runs no hook in a folder that you have told it not to trust",
	},
	Sandboxed: Sandboxed{Commands: []string{"gemini", "@google/gemini-cli"}, Seeds: []Seed{
		{Name: ".gemini/settings.json", Text: `{"security": {"auth": {"selectedType": "gemini-api-key"}}}`},
		{Name: ".gemini/trustedFolders.json", Text: `{$DIR: "TRUST_FOLDER"}`},
		{Name: ".gemini/.env"},
	}},
}, {
	// It blocks a call, and asks nobody, if its question has more than 512 characters. It counts them after it has spelt
	// out unseen characters and masked secrets, so some room is left for that.
	Name: "openclaw", Events: Events{After: []string{"PostToolUse"}}, Asks: true, MaxQuestion: 480, BareMCPNames: true,
	Settings: Settings{
		Folder: ".openclaw", FolderVariable: "OPENCLAW_STATE_DIR", HomeVariable: "OPENCLAW_HOME", File: "openclaw.json",
		Plugin: true, Off: map[string]bool{"plugins.enabled": false, "plugins.entries.writ.enabled": false},
	},
	Sandboxed: Sandboxed{Commands: []string{"openclaw"}},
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

// Dir returns the folder that the host uses for a home and an environment.
func (s Settings) Dir(home string, getenv func(string) string) string {
	variable := func(name string) string {
		path := getenv(name)
		if rest, found := strings.CutPrefix(path, "~/"); found {
			return filepath.Join(home, rest)
		}
		return path
	}
	return cmp.Or(variable(s.FolderVariable), filepath.Join(cmp.Or(variable(s.HomeVariable), home), s.Folder))
}

// Files returns those in which an agent could turn the hook off, both where they are by default and where the
// environment has put them.
func (s Settings) Files(home string, getenv func(string) string) (files []string) {
	for _, name := range append([]string{s.File, s.TrustFile}, s.Guarded...) {
		if name != "" {
			files = append(files, filepath.Join(home, s.Folder, name), filepath.Join(s.Dir(home, getenv), name))
		}
	}
	return files
}
