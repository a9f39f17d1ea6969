package install

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/writ-engine/writ/internal/ingress/hook"
)

type rig struct {
	Home
	t    *testing.T
	host hook.Host
	run  Command
}

func newRig(t *testing.T, host string) *rig {
	r := &rig{Home: Home{Dir: t.TempDir(), Work: t.TempDir(), Root: t.TempDir()}, t: t, host: hook.Find(host)}
	r.run.Words = []string{filepath.Join(r.Dir, "it's", "writ"), "hook", host, "--config", "/a b/writ.yaml"}
	r.write(r.run.Words[0], "")
	return r
}

func (r *rig) must(err error) {
	if r.t.Helper(); err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) write(name, text string) {
	r.must(errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(text), 0o700)))
}

func (r *rig) read(name string) string {
	data, _ := os.ReadFile(name)
	return string(data)
}

// install also checks that the hook would fire, and that a second time changes nothing.
func (r *rig) install() {
	r.t.Helper()
	_, err := Install(r.host, r.Home, r.run)
	r.must(err)
	again, err := Install(r.host, r.Home, r.run)
	if s := Check(r.host, r.Home); err != nil || len(again)+len(s.Faults)+len(s.Gaps) > 0 || len(s.Commands) == 0 {
		r.t.Fatalf("%v, changed again %q, %+v:\n%s", err, again, s, r.read(r.File(r.host)))
	}
}

func (r *rig) uninstall() {
	r.t.Helper()
	_, err := Uninstall(r.host, r.Home)
	if s := Check(r.host, r.Home); err != nil || len(s.Commands) > 0 {
		r.t.Fatalf("%v, %+v", err, s)
	}
}

const othersHook = `{"hooks": [{"type": "command", "command": "lint hook claude-code"}]}`

func TestUninstallLeavesTheFileAsItWas(t *testing.T) {
	for _, c := range [][2]string{
		{"claude-code", "{}\n"},
		{"claude-code", `{"z": 1e3, "a": "\u00e9<"}`},
		{"claude-code", "\ufeff{\r\n\t\"z\": 1\r\n}\r\n"},
		{"claude-code", "{\n    \"hooks\": {\n        \"PreToolUse\": [\n            " + othersHook + "\n   ]\n    }\n}"},
		{"codex", `{"hooks": {"Stop": [` + othersHook + `]}}`},
		{"gemini", "// mine\n{\n  \"a\": \"//\", /* b */\n  \"c\": 1 // last\n}\n"},
		{"gemini", "{\n  \"hooks\": {\n    // none yet\n  }\n}\n"},
		{"openclaw", "{\n  // mine\n  agents: {name: 'it\\'s', n: .5,},\n  plugins: {allow: ['a'],},\n}\n"},
	} {
		r := newRig(t, c[0])
		name, target := r.File(r.host), filepath.Join(r.Dir, "dotfiles", "real")
		r.write(target, c[1])
		r.must(errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.Symlink("../dotfiles/real", name)))
		r.install()
		installed := r.read(target)
		if r.uninstall(); r.read(target) != c[1] || installed == c[1] {
			t.Errorf("%q became\n%s\nand then %q", c[1], installed, r.read(target))
		}
		if info, err := os.Stat(target); err != nil || info.Mode() != 0o700 {
			t.Errorf("its mode is lost: %v, %v", info, err)
		}
		if _, err := os.Stat(r.pluginFile(r.host, "")); err == nil {
			t.Error("the plugin is left")
		}
	}
}

func TestAnEarlierHookIsReplacedAndItsNeighbourKept(t *testing.T) {
	r := newRig(t, "claude-code")
	r.write(r.File(r.host), `{"hooks": {"Stop": [{"hooks": [{"command": "writ hook claude-code"}]}], "PreToolUse": [
		{"matcher": ".*", "hooks": [{"command": "'/old/w' hook claude-code --config '/old/writ.yaml' || exit 2"}]},
		{"matcher": "Bash", "hooks": [{"command": "mine"}, {"command": "~/writ --auto hook claude-code"}]}]}}`)
	r.install()
	if got := r.read(r.File(r.host)); strings.Count(got, "hook claude-code") != 4 || strings.Contains(got, "Stop") ||
		!strings.Contains(got, `{"matcher": "Bash", "hooks": [{"command": "mine"}]}`) {
		t.Errorf("got %s", got)
	}
}

func TestAFileThatCannotBeEditedIsLeftAlone(t *testing.T) {
	for _, c := range [][4]string{
		{"claude-code", "settings.json", "{\n// a\n}", "line 2"},
		{"claude-code", "settings.json", `[]`, "not a JSON object"},
		{"claude-code", "settings.json", `{"hooks": []}`, "hooks is not an object"},
		{"gemini", "settings.json", `{"hooks": {"BeforeTool": {}}}`, "hooks.BeforeTool is not a list"},
		{"gemini", "settings.json", `{"a": 1,}`, "line 1"},
		{"openclaw", "openclaw.json", `{a: `, "line 1"},
		{"codex", "config.toml", "a = 1\nb = ?", "line 2"},
		{"codex", "config.toml", "hooks = {state = {}}", "only as tables"},
	} {
		r := newRig(t, c[0])
		name := r.path(r.host, c[1])
		r.write(name, c[2])
		_, err := Install(r.host, r.Home, r.run)
		if files, _ := os.ReadDir(filepath.Dir(name)); err == nil || !strings.Contains(err.Error(), c[3]) ||
			!strings.Contains(err.Error(), name) || r.read(name) != c[2] || len(files) != 1 {
			t.Errorf("%s: %v, with %v", c[2], err, files)
		}
	}
}

func TestCodexTrustFollowsEachHookToItsNewPlace(t *testing.T) {
	r := newRig(t, "codex")
	name := r.path(r.host, "config.toml")
	r.write(r.File(r.host), `{"hooks": {"PreToolUse": [{"hooks": [{"command": "writ hook codex"}]}, `+othersHook+`]}}`)
	const start = "# mine\nnote = '''\n[hooks.state]\n'''\n[hooks.state]\n"
	key := `"` + r.File(r.host) + ":pre_tool_use:"
	r.write(name, start+key+`0:0" = {trusted_hash = "old"}`+"\n"+key+`1:0".trusted_hash = "other" # kept`+"\n")
	r.install()
	if r.uninstall(); r.read(name) != start+key+`0:0".trusted_hash = "other" # kept`+"\n" {
		t.Errorf("got %s", r.read(name))
	}
}

func TestTheHostsVariablesMoveItsSettings(t *testing.T) {
	for _, c := range [][3]string{
		{"claude-code", "CLAUDE_CONFIG_DIR", "settings.json"}, {"codex", "CODEX_HOME", "config.toml"},
		{"gemini", "GEMINI_CLI_HOME", ".gemini/settings.json"}, {"openclaw", "OPENCLAW_STATE_DIR", "openclaw.json"},
	} {
		r, moved := newRig(t, c[0]), t.TempDir()
		r.Getenv = func(name string) string { return map[string]string{c[1]: moved}[name] }
		if r.install(); r.read(filepath.Join(moved, c[2])) == "" {
			t.Errorf("%s was passed over", c[1])
		}
	}
}

func TestASandboxesHomeIsTrustedByItsInnerNameAndCannotLeadOut(t *testing.T) {
	r := newRig(t, "codex")
	r.Mount = "/home/agent"
	name, outside := r.path(r.host, "config.toml"), filepath.Join(t.TempDir(), "a")
	if r.install(); !strings.Contains(r.read(name), `"/home/agent/.codex/hooks.json:pre_tool_use:0:0"`) {
		t.Errorf("got %s", r.read(name))
	}
	r.must(errors.Join(os.Remove(name), os.Symlink(outside, name)))
	if _, err := Install(r.host, r.Home, r.run); err == nil || r.read(outside) != "" {
		t.Errorf("it followed the link: %v", err)
	}
}

func TestCheckFindsWhatKeepsAHookFromFiring(t *testing.T) {
	for _, c := range [][5]string{ // host, file, old text, new text, fault
		{"claude-code", "HOME/.claude/settings.json", `".*"`, `"Bash"`, "matcher"},
		{"claude-code", "HOME/.claude/settings.json", "/writ'", "/writ-gone'", "is gone"},
		{"claude-code", "HOME/.claude/settings.json", "PreToolUse", "Stop", "not set for PreToolUse"},
		{"claude-code", "HOME/.claude/settings.json", `"timeout": 60`, `"async": true`, "async"},
		{"claude-code", "HOME/.claude/settings.json", "exit 2", "true", "exit status"},
		{"claude-code", "HOME/.claude/settings.json", `"hooks": {`, `,"hooks": {`, "not valid JSON"},
		{"claude-code", "HOME/.claude/settings.json", `"hooks": {`, `"disableAllHooks": true, "hooks": {`, "disableAll"},
		{"claude-code", "WORK/.claude/settings.local.json", "", `{"disableAllHooks": true}`, "disableAllHooks"},
		{"claude-code", "ROOT/etc/claude-code/managed-settings.json", "", `{"allowManagedHooksOnly": true}`, "Managed"},
		{"codex", "HOME/.codex/config.toml", "pre_tool_use", "stop", "does not trust"},
		{"codex", "HOME/.codex/hooks.json", ": 60", ": 61", "has changed"},
		{"codex", "HOME/.codex/config.toml", "trusted_hash", "enabled = false\ntrusted_hash", "disables"},
		{"codex", "WORK/.codex/config.toml", "", "[features]\nhooks = false", "features.hooks"},
		{"gemini", "HOME/.gemini/settings.json", ": 60000", ": 60", "timeout"},
		{"gemini", "WORK/.gemini/settings.json", "", `{"hooksConfig": {"enabled": false}}`, "hooksConfig.enabled"},
		{"gemini", "WORK/.gemini/settings.json", "", `{"hooksConfig": {"disabled": ["writ hook gemini"]}}`, "disabled"},
		{"openclaw", "HOME/.openclaw/openclaw.json", "true", "false", "writ.enabled"},
		{"openclaw", "HOME/.openclaw/openclaw.json", `"entries"`, `deny: ["writ"], "entries"`, "plugins.deny"},
	} {
		r := newRig(t, c[0])
		r.install()
		name := strings.NewReplacer("HOME", r.Dir, "WORK", r.Work, "ROOT", r.Root).Replace(c[1])
		r.write(name, strings.ReplaceAll(r.read(name), c[2], c[3]))
		if s := Check(r.host, r.Home); len(s.Faults) != 1 || !strings.Contains(s.Faults[0], c[4]) {
			t.Errorf("%s: got %q", c, s.Faults)
		}
	}
}

func FuzzAnEditChangesOneMember(f *testing.F) {
	for _, seed := range []string{`{}`, `{"a":[1,{"b":null}]}`, "{a: 1, // c\n}", "{/**/}", "{\"a\":1 // c\n}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		if strict := parse(source, syntax{}); strict.err == nil &&
			!json.Valid([]byte(strings.TrimPrefix(strict.source, "\ufeff"))) {
			t.Fatal("it was taken for JSON")
		}
		d := parse(source, syntax{json5: true})
		if d.err != nil || d.root.at("new") != nil {
			return
		}
		was := encode(d.root.value(), "", "")
		if d.push(1, "new", "list"); d.err != nil || encode(d.root.at("new").value(), "", "") != `{"list":[1]}` {
			t.Fatalf("%v: %s", d.err, d.source)
		}
		if d.remove(d.root.at("new", "list").children[0]); d.err != nil || encode(d.root.value(), "", "") != was {
			t.Fatalf("%v: %s", d.err, d.source)
		}
		for n := len(d.root.children); n > 0; n-- {
			if d.remove(d.root.children[n/2]); d.err != nil || len(d.root.children) != n-1 {
				t.Fatalf("%v: %s", d.err, d.source)
			}
		}
	})
}
