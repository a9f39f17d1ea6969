package policy_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/writ-engine/writ/engine/policy"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

func wantError(t *testing.T, bundle fstest.MapFS, parts ...string) {
	t.Helper()
	_, err := policy.Load(t.Context(), bundle)
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got %v, want an error with %q", err, part)
		}
	}
}

func TestARuleThatWouldSayNothingFailsAtLoad(t *testing.T) {
	const deny = `deny contains {"rule": "mine.x", "message": "x"} if `
	for rule, want := range map[string]string{
		deny + `input.efect.writes`:                                  "input.efect",
		deny + `input.action.knid == "x"`:                            "input.action.knid",
		deny + `not startswith(input.action.knid, "x")`:              "input.action.knid",
		deny + `f(input.agent.nmae)` + "\nf(x) if x":                 "input.agent.nmae",
		deny + `{ some text in input.effect.texts; text.prosa }`:     "prosa",
		deny + `object.get(input.effect, "wirtes", false)`:           "wirtes",
		deny + `object.get(input, ["effect", "wirtes"], false)`:      "wirtes",
		deny + `input.effect.writes == "true"`:                       "match error",
		deny + `data.settings.limts.x`:                               "data.settings.limts",
		deny + `data.setings.custom.x`:                               "data.setings",
		deny + `data.writ.lib.modle_call`:                            "data.writ.lib.modle_call",
		deny + `regex.match("(", input.action.kind)`:                 "missing closing )",
		deny + `time.now_ns() > 0`:                                   "undefined function time.now_ns",
		deny + `http.send({"method": "get", "url": "x"})`:            "undefined function http.send",
		deny + `net.lookup_ip_addr("x")`:                             "undefined function net.lookup_ip_addr",
		deny + `rand.intn("x", 2) == 1`:                              "undefined function rand.intn",
		deny + `opa.runtime().env.HOME`:                              "undefined function opa.runtime",
		deny + `crypto.x509.parse_and_verify_certificates("x")`:      "undefined function crypto.x509",
		deny + `{ input.effect.writes ) }`:                           "rego_parse_error",
		`denny contains {"rule": "a.b", "message": input.now}`:       "name it deny, hold or warn",
		`deny if input.effect.writes`:                                "deny contains",
		`hold[input.action.kind] if input.effect.writes`:             "hold contains",
		`scan := {"late": _late}` + "\n_late := input.facts.run.foo": "scan",
	} {
		t.Run(rule, func(t *testing.T) {
			t.Parallel()
			files := map[string]string{"rules/mine.rego": "package writ.rules.mine\n\n" + rule}
			wantError(t, enginetest.Bundle(t, "", files), "rules/mine.rego:", want)
		})
	}
	for _, name := range []string{"writ.rule.mine", "writ.rules.team.mine", "writ.rules", "mine"} {
		files := map[string]string{"rules/mine.rego": "package " + name + "\n\n" + deny + "true"}
		wantError(t, enginetest.Bundle(t, "", files), "rules/mine.rego:3", "writ.rules.NAME")
	}
}

func TestASoundRuleLoads(t *testing.T) {
	_, err := policy.Load(t.Context(), enginetest.Bundle(t, "", map[string]string{
		"team/lists/data.json": `{"verbs": ["DELETE"]}`,
		"rules/README.md":      "notes",
		"rules/mine.rego": `package writ.rules.mine
			import data.writ.lib
			violations contains {"rule": "mine.y", "message": "y"} if input.effect.writes
			deny contains v if some v in violations
			deny contains {"rule": "mine.x", "message": "x"} if {
				input.action.params.method in data.team.lists.verbs
				input.facts.run.anything.at.all
				input.parties["a@example.com"].owner
				input.effect.texts[_].prose
				object.get(input.action, ["params", "body"], data.settings.custom.not_set_yet)
				lib.agent.kinds[0]
				data.writ.rules[_].hold
			}`,
	}))
	enginetest.Must(t, err)
}

func TestAFaultySettingIsNamedWithItsLine(t *testing.T) {
	for _, c := range []struct{ old, replacement, want string }{
		{"max: 5,", `max: "5",`, "settings.limits.mail_per_sender.max: got string, want number"},
		{"max: 5,", "mxa: 5,", "settings.limits.mail_per_sender.mxa: unknown field"},
		{"[mail.admit]", "[mail.admti]", `kinds.0: "mail.admti" is neither`},
		{"[mail.admit]", "[mail.admit, mial.*]", `kinds.1: "mial.*" is neither`},
		{"custom: {}", "limits: {a: {kinds: [mail.send], per: agent, max: 5, window: 1h, agents: [mial]}}",
			`"mial" is not listed under agents`},
		{"per: sender", "per: Sender", "settings.limits.mail_per_sender.per: value must be one of"},
		{"window: 1h", "window: 1 hour", "a length of time such as"},
		{"window: 1h", "window: 0s", "settings.limits.mail_per_sender.window"},
		{"window: 1h", "window: 3600", "got number, want string"},
		{"custom: {}", "costum: {}", "settings.costum: unknown field"},
		{"custom: {}", "---\ncustom: {}", "what follows this ---"},
		{"custom: {}", "contacts: {}", `"contacts" already defined`},
		{"'you are now'", "'you (are now'", "missing closing )"},
		{"[http.request, tool.call]", "[http*]", "a family such as mail.*"},
		{"tool.call], origins: []", "tool.call], origins: [example.com]", "write scheme://host"},
		{"tool.call], origins: []", `tool.call], origins: ["https://example.com/api"]`, "no path"},
		{"tool.call], origins: []", `tool.call], origins: ["https://*example.com"]`, "scheme://*.host"},
		{"tool.call], origins: []", `tool.call], origins: ["https://Bücher.example:8443"]`, "xn--bcher-kva.example:8443"},
		{"block: []", "block: [a@example.com; b@example.com]", "one bare address"},
		{"block: []", "block: a@example.com", "got string, want array"},
	} {
		t.Run(c.replacement, func(t *testing.T) {
			t.Parallel()
			bundle := enginetest.Bundle(t, "", nil)
			file := "settings/data.yaml"
			if !strings.Contains(string(bundle[file].Data), c.old) {
				file = "base/" + file
			}
			before, after, found := strings.Cut(string(bundle[file].Data), c.old)
			if !found {
				t.Fatalf("the settings have no %q", c.old)
			}
			bundle[file].Data = []byte(before + c.replacement + after)
			wantError(t, bundle, file, strconv.Itoa(strings.Count(before, "\n")+1)+":", c.want)
		})
	}
}

func TestABundleWithAPartMissingOrMisnamedFailsAtLoad(t *testing.T) {
	wantError(t, fstest.MapFS{}, "the bundle is empty")
	wantError(t, fstest.MapFS{"a.rego": {Data: []byte("package a")}}, "no rule defines data.writ.needs")
	for name, want := range map[string]string{
		"settings/more.yaml":   "would not be loaded",
		"rules/mine.rego.txt":  "would not be loaded",
		"rules/MINE.REGO":      "would not be loaded",
		"settings/data.json":   "the same path",
		"data.yaml":            "a folder of its own",
		"writ/rules/data.yaml": "a folder of its own",
	} {
		bundle := enginetest.Bundle(t, "", nil)
		bundle[name] = &fstest.MapFile{Data: bundle["settings/data.yaml"].Data}
		wantError(t, bundle, filepath.Dir(name), want)
	}
	for content, want := range map[string]string{"": "settings/data.yaml:1", "\xff\xfea\x00": "save it as UTF-8"} {
		wantError(t, enginetest.Bundle(t, "", map[string]string{"settings/data.yaml": content}), want)
	}
	misnamed := map[string]string{"rules/no_load_test.rego": "package writ.rules.mine\ndeny contains 1"}
	wantError(t, enginetest.Bundle(t, "", misnamed), "rules/no_load_test.rego: tests are not loaded")
	bundle := enginetest.Bundle(t, "", nil)
	delete(bundle, "settings/data.yaml")
	wantError(t, bundle, "settings/data.yaml:1: there are no settings")
}

func TestALinkedFolderIsNotPassedOverInSilence(t *testing.T) {
	dir := t.TempDir()
	enginetest.Must(t, os.CopyFS(dir, enginetest.Bundle(t, "", nil)))
	enginetest.Must(t, os.Symlink(t.TempDir(), filepath.Join(dir, "shared")))
	if _, err := policy.Load(t.Context(), os.DirFS(dir)); err == nil || !strings.Contains(err.Error(), "shared: links") {
		t.Errorf("got %v", err)
	}
}

func TestTheDigestFollowsWhatDecidesAndNotHowItWasSaved(t *testing.T) {
	digest := func(bundle fstest.MapFS) string {
		b, err := policy.Load(t.Context(), bundle)
		enginetest.Must(t, err)
		return b.Digest()
	}
	clean := digest(enginetest.Bundle(t, "", nil))
	saved := enginetest.Bundle(t, "", map[string]string{"rules/more_test.rego": "package more_test"})
	for _, file := range saved {
		file.Data = []byte("\uFEFF" + strings.ReplaceAll(string(file.Data), "\n", "\r\n"))
	}
	if digest(saved) != clean {
		t.Error("a byte-order mark, CRLF or a test changed the digest")
	}
	if digest(enginetest.Bundle(t, "mail: {max_age: 7d}", nil)) == clean {
		t.Error("a setting did not change the digest")
	}
}
