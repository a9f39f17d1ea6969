package scaffold

import (
	"archive/zip"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/writ-engine/writ/internal/rego/inspect"
	"github.com/writ-engine/writ/internal/rego/load"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
	"github.com/writ-engine/writ/policies"
)

var must = enginetest.Must

type folder struct {
	*testing.T
	dir string
}

func fullCopy(t *testing.T) folder {
	archive, err := zip.NewReader(strings.NewReader(firstEdition), int64(len(firstEdition)))
	must(t, err)
	f := folder{t, t.TempDir()}
	must(t, os.CopyFS(f.dir, archive))
	return f
}

func layered(t *testing.T) folder {
	dir := t.TempDir()
	must(t, Init(dir, Mailbox{}))
	return folder{t, filepath.Join(dir, "policies")}
}

func (f folder) files() map[string]string {
	files, err := read(os.DirFS(f.dir))
	must(f, err)
	return files
}

// edit replaces each old text with the one after it. An empty one stands for the end of the file.
func (f folder) edit(name string, pairs ...string) {
	f.Helper()
	text := f.files()[name]
	for pair := range slices.Chunk(pairs, 2) {
		if pair[0] == "" {
			text += pair[1]
		} else if !strings.Contains(text, pair[0]) {
			f.Fatalf("%s lacks %q", name, pair[0])
		} else {
			text = strings.Replace(text, pair[0], pair[1], 1)
		}
	}
	must(f, writeFile(filepath.Join(f.dir, name), text))
}

func (f folder) remove(pattern string) {
	names, _ := filepath.Glob(filepath.Join(f.dir, pattern))
	for _, name := range names {
		must(f, os.Remove(name))
	}
}

func (f folder) upgrade(defaults fs.FS, onConflict string) map[string]string {
	f.Helper()
	before := f.files()
	p, err := Compare(f.dir, defaults, onConflict)
	must(f, err)
	if !maps.Equal(before, f.files()) || slices.ContainsFunc(p.Steps, func(s Step) bool { return s.Change == Conflict }) {
		f.Fatalf("it wrote too early, or has a conflict: %v", p.Steps)
	}
	must(f, p.Check(f.Context()))
	must(f, p.Apply())
	if again, err := Compare(f.dir, defaults, Conflict); err != nil || again.Writes() || len(again.Steps) > 0 {
		f.Fatalf("a second upgrade has more to do: %v, %v", again.Steps, err)
	}
	return f.files()
}

func settingsOf(t *testing.T, files map[string]string) (settings map[string]any) {
	text, err := load.Settings(files)
	must(t, err)
	must(t, json.Unmarshal(text, &settings))
	return settings
}

// next is a later release, with each old text in a file replaced.
func next(t *testing.T, name string, pairs ...string) fs.FS {
	files, err := read(policies.FS())
	must(t, err)
	files[name] = strings.NewReplacer(pairs...).Replace(files[name])
	return load.FS(files)
}

func TestAnUntouchedCopyBecomesWhatInitWrites(t *testing.T) {
	t.Parallel()
	got, want := fullCopy(t).upgrade(policies.FS(), Conflict), layered(t).files()
	wanted := settingsOf(t, want)
	delete(wanted["agents"].(map[string]any), "gemini") // an upgrade grants nothing
	if !reflect.DeepEqual(settingsOf(t, got), wanted) || strings.Count(got[load.SettingsFile], "\n") > 30 {
		t.Errorf("the settings are:\n%s", got[load.SettingsFile])
	}
	for _, files := range []map[string]string{got, want} {
		maps.DeleteFunc(files, func(name, _ string) bool {
			return strings.HasPrefix(name, "settings/") || strings.HasPrefix(name, "rules/example")
		})
	}
	if !maps.Equal(got, want) {
		t.Errorf("the files are %q", slices.Sorted(maps.Keys(got)))
	}
}

func TestAConversionKeepsEachChangeOfTheSettings(t *testing.T) {
	t.Parallel()
	f := fullCopy(t)
	f.edit(load.SettingsFile,
		"tool.call], origins: []}", `tool.call], origins: &mine ["https://a.example"], links: *mine} # ours`,
		"max: 5, window: 1h, closes: true}", "max: 7, window: 1h}",
		"  mail_per_day: {kinds: [mail.admit], per: agent, max: 100, window: 24h}\n", "",
		"expire_after: 24h", "expire_after: &day 24h", "max_age: 48h", "max_age: *day",
		"words: [password, secret]", "words: [secret, falcon]", "    - 'you are now'\n", "",
		"    aws:\n", "    amazon:\n", "    WebSearch: [sends, untrusted]\n", "",
		"[--config, --pastebin,", "[--config, --mine,",
		"Bash: {commands: true}", "Bash: [writes]", "  block: []", "  block: [x@b.example]")
	f.edit(load.SettingsFile, "\n", "\r\n")
	var want map[string]any
	must(t, yaml.Unmarshal([]byte(f.files()[load.SettingsFile]), &want))
	files := f.upgrade(policies.FS(), Conflict)
	got := settingsOf(t, files)
	text, _ := json.Marshal(want)
	must(t, json.Unmarshal(text, &want))
	unedited := fullCopy(t)
	var shipped map[string]any
	must(t, yaml.Unmarshal([]byte(unedited.files()[load.SettingsFile]), &shipped))
	text, _ = json.Marshal(shipped)
	must(t, json.Unmarshal(text, &shipped))
	news := changedSettings(shipped, settingsOf(t, unedited.upgrade(policies.FS(), Conflict)), "")
	var differences []string
	for _, line := range changedSettings(want, got, "") {
		if !slices.Contains(news, line) {
			differences = append(differences, line[:strings.Index(line, ":")])
		}
	}
	// What is left is a list that the new default and the user have both changed.
	if !slices.Equal(differences, []string{"commands.works.unless", "without"}) ||
		!strings.Contains(fmt.Sprint(got["commands"]), "--mine") ||
		!reflect.DeepEqual(got["agents"], want["agents"]) || !strings.Contains(files[load.SettingsFile], "# ours") ||
		strings.Count(files[load.SettingsFile], "\n") > 90 || files[load.SettingsFile+".orig"] == "" {
		t.Errorf("these differ: %q\n%s", changedSettings(want, got, ""), files[load.SettingsFile])
	}
}

const ownRule = `
deny contains {"rule": "mine.cap", "message": "no"} if data.settings.holds.max_pending == 7
`

func TestAConversionKeepsEachChangeOfTheRules(t *testing.T) {
	t.Parallel()
	f := fullCopy(t)
	f.edit("rules/domains.rego", "", "\n# reviewed in March\n")
	f.edit("rules/contacts.rego", "", ownRule)
	f.edit("rules/mail_send.rego", `"message": "`, `"message": "ours: `)
	f.edit("rules/mine.rego", "", "package writ.rules.mine\n"+ownRule)
	f.edit("rules/mine_test.rego", "", `package writ.rules.mine_test

test_whole if count(data.writ.rules.mine.deny) == 1 with data.settings as {"holds": {"max_pending": 7}}

test_part if count(data.writ.rules.mine.deny) == 1 with data.settings.holds.max_pending as 7
`)
	f.remove("rules/brakes_verification*")
	f.remove("rules/moltbook*")
	later := next(t, "base/mail/mail_send.rego", "\npackage", "\n\n# later\npackage")
	for _, defaults := range []fs.FS{policies.FS(), later} {
		files := f.upgrade(defaults, Conflict)
		for name, text := range map[string]string{
			"rules/domains.rego": "# reviewed in March", "base/rules/domains.rego": "literal_paths",
			"rules/contacts.rego": "_in_public", "mail/mail_send.rego": "ours: ", "rules/mine.rego": "data.writ.settings.holds",
		} {
			if !strings.Contains(files[name], text) {
				t.Errorf("%s lacks %q", name, text)
			}
		}
		for name := range files {
			if strings.Contains(name, "moltbook") && !strings.HasSuffix(name, off) {
				t.Errorf("%s is back", name)
			}
		}
	}
	if files := f.files(); !strings.Contains(files["mail/mail_send.rego"], "# later") ||
		!strings.Contains(files["rules/contacts.rego"], "mine.cap") {
		t.Error("a merge has lost one side")
	}
}

func TestAConversionChangesNoRulesMeaning(t *testing.T) {
	t.Parallel()
	f := fullCopy(t)
	f.edit(load.SettingsFile, "per: sender, max: 5,", "per: sender, max: 6,")
	f.edit("rules/contacts.rego", `in {"moltbook.comment", "moltbook.upvote"}`, `in {"moltbook.upvote"}`)
	f.remove("rules/contacts_test.rego")
	f.edit("lib/mine.rego", "", `package mine

import data.settings.holds

all := {"é": data["settings"], "holds": holds, "url": "/data.settings"} # data.settings

own := data.settings.custom.own

param := input.action.params.arguments.data.settings
`)
	f.edit("lib/mine_test.rego", "", `package mine_test

import data.mine.all

test_text if all.url == concat("", ["/data.", "settings"])

test_input if data.mine.param with input as {"action": {"params": {"arguments": {"data": {"settings": true}}}}}

test_custom if {
	data.mine.own == 1 with data.settings.custom as {"own": 1}
	data.mine.own == 2 with data.settings as {"custom": {"own": 2}}
}

test_map if all.holds == {} with data.settings.holds as {}

test_list if all["é"].patterns.words == ["x"] with data.settings.patterns.words as ["x"] with input as {}

test_limits if {
	limits := all["é"].limits with data.settings.limits.mail_per_day.max as 1
		with data.settings.limits.mail_per_sender.max as 2
	[limits.mail_per_day.max, limits.mail_per_day.per] == [1, "agent"]
	[limits.mail_per_sender.max, limits.mail_per_sender.per] == [2, "sender"]
}
`)
	files := f.upgrade(policies.FS(), Keep)
	results, _, err := inspect.Test(t.Context(), os.DirFS(f.dir), "mine_test", true)
	if must(t, err); len(results) != 6 || slices.ContainsFunc(results, func(r inspect.TestResult) bool {
		return r.Outcome != "pass"
	}) {
		t.Errorf("got %+v of\n%s", results, files["lib/mine_test.rego"])
	}
	if files["base/moltbook/contacts.rego"] != "" {
		t.Error("the exception that the user narrowed is back")
	}
}

func TestALinkIsNotReplaced(t *testing.T) {
	t.Parallel()
	f, shared := fullCopy(t), filepath.Join(t.TempDir(), "mine.rego")
	must(t, writeFile(shared, "package writ.rules.mine\n"+ownRule))
	must(t, os.Symlink(shared, filepath.Join(f.dir, "rules", "mine.rego")))
	p, err := Compare(f.dir, policies.FS(), Conflict)
	must(t, err)
	if err := p.Check(t.Context()); err == nil || !strings.Contains(err.Error(), "rules/mine.rego must change") {
		t.Errorf("got %v", err)
	}
}

func TestAConflictWaitsForTheUser(t *testing.T) {
	t.Parallel()
	later := next(t, "base/rules/limits.rego", "package writ.rules.limits", "package writ.rules.limits # theirs")
	for onConflict, want := range map[string]string{Keep: "rules/limits.rego", Replace: "rules/limits.rego.orig"} {
		f := fullCopy(t)
		f.edit("rules/limits.rego", "package writ.rules.limits", "package writ.rules.limits # mine", "", ownRule)
		p, err := Compare(f.dir, later, Conflict)
		if must(t, err); !slices.ContainsFunc(p.Steps, func(s Step) bool { return s.Change == Conflict }) {
			t.Fatal("there is no conflict")
		}
		files := f.upgrade(later, onConflict)
		if !strings.Contains(files[want], "mine.cap") || (files["base/rules/limits.rego"] == "") != (onConflict == Keep) {
			t.Errorf("after %s, the files are %q", onConflict, slices.Sorted(maps.Keys(files)))
		}
	}
}

func TestAnUpgradeReplacesBaseWholeAndSavesEdits(t *testing.T) {
	t.Parallel()
	f := layered(t)
	want := f.files()
	f.edit("base/rules/flow.rego", "", "# mine\n")
	f.edit("base/rules/own.rego", "", "package writ.rules.own\n")
	f.remove("base/moltbook/*")
	later := next(t, load.DefaultsFile, "words: [password,", "words: [passphrase, password,")
	p, err := Compare(f.dir, later, Conflict)
	if must(t, err); !slices.Equal(p.Settings, []string{"patterns.words: [passphrase, password, secret]"}) {
		t.Errorf("it says %q", p.Settings)
	}
	got := f.upgrade(later, Conflict)
	want["replaced/rules/flow.rego.orig"] = want["base/rules/flow.rego"] + "# mine\n"
	want["replaced/rules/own.rego.orig"] = "package writ.rules.own\n"
	want[sums] = got[sums]
	want[load.DefaultsFile] = strings.Replace(want[load.DefaultsFile], "[password", "[passphrase, password", 1)
	if !maps.Equal(got, want) {
		t.Errorf("the files are %q", slices.Sorted(maps.Keys(got)))
	}
}

func TestAnUpgradeThatWasCutShortIsFinished(t *testing.T) {
	t.Parallel()
	f, whole := fullCopy(t), fullCopy(t)
	p, err := Compare(f.dir, policies.FS(), Conflict)
	must(t, err)
	obstacle := filepath.Join(f.dir, "base", "mail", "mail.rego", "x")
	must(t, os.MkdirAll(obstacle, 0o700))
	if p.Apply() == nil {
		t.Fatal("it wrote over a folder")
	}
	must(t, os.RemoveAll(filepath.Dir(obstacle)))
	if got := f.upgrade(policies.FS(), Conflict); !maps.Equal(got, whole.upgrade(policies.FS(), Conflict)) {
		t.Errorf("the files are %q", slices.Sorted(maps.Keys(got)))
	}
}

func TestMerge(t *testing.T) {
	lines := func(s string) string { return strings.Join(strings.Split(s, ""), "\n") + "\n" }
	for _, c := range [][4]string{
		{"abcde", "aXcde", "abcYe", "aXcYe"}, {"abcde", "aXcde", "abYde", "aXYde"}, {"abc", "aXc", "aXc", "aXc"},
		{"abc", "abcX", "abcY", "abcYX"}, {"abcd", "acd", "abcdY", "acdY"}, {"abc", "Xabc", "abc", "Xabc"},
		{"abc", "aXc", "aYc", ""}, {"abc", "aXbc", "aYbc", ""}, {"abcd", "abXcd", "ad", ""},
	} {
		if got, _ := merge(lines(c[0]), lines(c[1]), lines(c[2])); strings.ReplaceAll(got, "\n", "") != c[3] {
			t.Errorf("%q gives %q", c, got)
		}
	}
}
