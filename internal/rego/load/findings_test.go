package load_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/writ-engine/writ/engine/policy"
	"github.com/writ-engine/writ/internal/rego/load"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
	"github.com/writ-engine/writ/policies"
)

// wantMarked checks that the findings are exactly those that comments such as "# error: TEXT" in the files announce.
func wantMarked(t *testing.T, bundle fstest.MapFS) {
	t.Helper()
	found := load.Check(bundle)
	for name, file := range bundle {
		for i, line := range strings.Split(string(file.Data), "\n") {
			for label, warning := range map[string]bool{"# error: ": false, "# warning: ": true} {
				_, want, marked := strings.Cut(line, label)
				at := slices.IndexFunc(found, func(f load.Finding) bool {
					return f.File == name && f.Line == i+1 && f.Warning == warning && strings.Contains(f.Message, want)
				})
				if marked && at < 0 {
					t.Errorf("%s:%d: not found: %s", name, i+1, line)
				} else if marked {
					found = slices.Delete(found, at, at+1)
				}
			}
		}
	}
	for _, f := range found {
		t.Errorf("also found: %s (warning: %v)", f, f.Warning)
	}
}

// rules makes a file of deny rules with these bodies, and of the lines that begin with + as they are.
func rules(lines string) string {
	file := "package writ.rules.mine\nimport data.writ.lib\n"
	for line := range strings.Lines(strings.TrimSpace(lines)) {
		code, comment, _ := strings.Cut(strings.TrimSpace(line), " # ")
		if plain, ok := strings.CutPrefix(code, "+"); ok {
			file += fmt.Sprintf("%s # %s\n", plain, comment)
		} else {
			file += fmt.Sprintf(`deny contains {"rule": "a.b", "message": "c"} if { %s } # %s`+"\n", code, comment)
		}
	}
	return file
}

func TestTheDefaultBundleIsClean(t *testing.T) {
	t.Parallel()
	for _, f := range load.Check(policies.FS()) {
		t.Error(f)
	}
}

func TestTheDefaultBundleIsCleanWithoutAnAddOn(t *testing.T) {
	t.Parallel()
	for _, addOn := range []string{"base/mail/", "base/moltbook/"} {
		files, err := load.Read(policies.FS())
		enginetest.Must(t, err)
		maps.DeleteFunc(files, func(name, _ string) bool { return strings.HasPrefix(name, addOn) })
		for _, f := range load.Check(load.FS(files)) {
			t.Errorf("without %s: %s", addOn, f)
		}
	}
}

func TestEveryMistakeInARuleIsFoundAtOnce(t *testing.T) {
	t.Parallel()
	wantMarked(t, enginetest.Bundle(t, "custom: {caps: {day: 5}}", map[string]string{
		"rules/mine.rego": rules(`
		input.efect.writes # error: input.efect is not in the policy input: did you mean "effect"?
		not startswith(input.action.knid, "x") # error: did you mean "kind"?
		object.get(object.get(input, "effect", {}), "wirtes", false) # error: did you mean "writes"?
		e := input.effect; object.get(e, ["texts", 0, "prosa"], false) # error: did you mean "prose"?
		some text in input.effect.texts; _long(text)
		+_long(t) if count(t.foldde) > 9 # error: input.effect.texts[_].foldde
		every link in input.effect.links { lower(link.orgin) == "" } # error: did you mean "origin"?
		some limit in data.writ.settings.limits; limit.windw # error: is not a setting: did you mean "window"?
		data.settings.holds.max_pending > 1 # error: lacks the defaults: write data.writ.settings.holds.max_pending
		lib.agent.orgins # error: did you mean "origins"?
		data.settings.custom.caps.dya > 1 # warning: did you mean "day"?
		input.facts.run.message.subjcet # error: did you mean "subject"?
		data.writ.lib.modle_call # error: did you mean "model_call"?
		input.action.kind == "http.requets" # error: did you mean "http.request"?
		input.action.kind in {"mail.send", "mial.admit"} # error: did you mean "mail.admit"?
		lib.covers(["moltbok.*"]) # error: did you mean "moltbook.*"?
		input.action.kind == "payment.send" # warning: grant it by name
		input.agent.tier != "gaurded" # error: did you mean "guarded"?
		input.agent.name == "mial" # warning: did you mean "mail"?
		input.action.kind == "mail.send"; input.action.params.url # error: mail.send has no parameter "url": it has body,
		input.action.kind == "mail.send"; _params.headers.subjet # error: did you mean "subject"?
		input.action.params.mehtod # error: no kind has the parameter "mehtod": did you mean "method"?
		_http; _params.method == "delete" # error: did you mean "DELETE"?
		_http; not _has_query
		+_has_query if _params.query # error: http.request has no parameter "query"
		+_http if input.action.kind == "http.request"
		+_params := input.action.params
		input.effect.writes == "true" # error: match error
		regex.match("(", input.action.kind) # error: missing closing )
		+denny if input.effect.writes # error: did you mean "deny"?
		+counter contains {"key": "k", "window": 1} # error: did you mean "counters"?
		+allow if input.effect.writes # error: allow would never be read
		+_spare := 1 # warning: nothing reads _spare
		+hold contains "wait" if input.effect.writes # error: not a string
		+hold contains {"rule": "a.b", "mesage": "c"} if input.effect.writes # error: did you mean "message"?
		+hold contains {"message": "c"} if input.effect.writes # error: needs the field "rule"`),
		"rules/lost.rego": `package writ.rule.lost
			deny contains {"rule": "a.b", "message": "c"} # error: such as writ.rules.lost
			marks contains {"scope": "run", "name": "n"} # error: such as writ.rules.lost`,
		"rules/mine_test.rego": `package writ.rules.mine_test
			test_a if not data.writ.rules.mien.deny # error: did you mean "mine"?
			test_b if data.writ.rules.mine.deny with input.action as {"knid": "a"} # warning: did you mean "kind"?
			test_c if data.lists.a with data.lists as {"a": time.now_ns()}
			tset_d if true # warning: never run`,
	}))
}

func TestAFileThatDoesNotCompileHidesNoOtherFinding(t *testing.T) {
	t.Parallel()
	bundle := enginetest.Bundle(t, "", map[string]string{
		"rules/mine.rego": rules(`
			startwith(input.action.kind, "a") # error: did you mean "startswith"?
			time.now_ns() > 0 # error: the time is input.now
			input.efect.writes # error: did you mean "effect"?`),
		"rules/a_test.rego": "package a_test\ntest_a if { ) } # error: unexpected",
	})
	wantMarked(t, bundle)
	bundle["rules/a.yaml"], bundle["rules/b.json"] = new(fstest.MapFile), new(fstest.MapFile)
	if found := load.Check(bundle); len(found) != 6 {
		t.Errorf("with two stray files: %q", found)
	}
	wantMarked(t, enginetest.Bundle(t, "", map[string]string{
		"lib/lib.rego":    "package writ.lib\n) # error: unexpected",
		"rules/mine.rego": rules(`input.efect.writes # error: did you mean "effect"?`),
	}))
}

func TestSoundRulesAndAKindOfOnesOwnAreNotBlamed(t *testing.T) {
	t.Parallel()
	settings := `{agents: {shop: {kinds: [email.*, payment.send, mail.forward]}},
		limits: {spend: {kinds: [payment.send], per: agent, max: 1, window: 1h, sum: amount}}}`
	wantMarked(t, enginetest.Bundle(t, settings, map[string]string{"rules/mine.rego": rules(`
		input.action.kind in {"email.send", "mail.forward"}; input.action.params.anything
		input.action.params.amount > 1
		input.action.kind == "tool.call"; input.action.params.arguments.a.b
		input.action.kind != "mail.send"; input.action.params.url
		startswith(input.action.kind, "moltbook."); input.action.params.title
		_either(input.agent); _either(input.effect)
		+_either(x) if x.name
		+_either(x) if x.writes
		[x | some x in input.effect.links; x.url]; [x | some x in input.effect.texts; x.prose]
		some key, text in input.effect.texts; [a, _] := [text, key]; a.prose
		object.get(data.settings.custom, "not_set_yet", true)
		input.action.kind == "http.request"; input.action.params.method in {"GET", "get"}
		input.effect.url.origin in {"https://a.test", "https://a.test:443", "https://A.test/"}
		input.facts.run.message.mine`)}))
}

func TestEveryFaultyOrGenerousSettingIsFoundAtOnce(t *testing.T) {
	t.Parallel()
	wantMarked(t, enginetest.Bundle(t, "", map[string]string{"settings/data.yaml": `
agents:
  all:
    kinds:
      - "*" # warning: grants every kind
  bot:
    must_earn: false # warning: the tier that it asks for
    kinds: # warning: no limit covers its http.request
      - http.request
      - web.serach # warning: did you mean "web.search"?
    orgins: [] # error: did you mean "origins"?
    origins:
      - https://*.example.com
      - http://127.0.0.1:8080
      - https://*.co.uk # warning: anyone can get a host under co.uk
      - https://*.github.io # warning: anyone can get a host
      - https://*.amazonaws.com # warning: anyone can get a host
      - http://api.example.com # warning: plain http
      - example.com # error: write scheme://host
  mail-drafter: {kinds: [tool.call]} # warning: the drafter obeys
autonomy:
  must_earn: true
  earn: {auto: {actions: 0}} # warning: earned with no write
holds: {expire_after: 24h, max_pendng: 1} # error: did you mean "max_pending"?
limits:
  a: {kinds: [mail.admit], per: sendr, max: 5, window: 1h} # error: did you mean "sender"?
  b: {kinds: [mail.admti], per: agent, max: 5, window: 1h} # error: did you mean "mail.admit"?
  c: {kinds: [htp.request], per: agent, max: 5, window: 1h} # error: did you mean "http.request"?
  d: {kinds: [mail.send], per: agent, max: "5", window: 1h} # error: got string, want number
  e: {kinds: [model.generate], per: agent, max: 5, window: 1h, sum: max_token} # error: did you mean "max_tokens"?
  f: {kinds: [mail.send], per: agent, max: 5, window: 1h, unless: moltbook.establised} # warning: did you mean
  g: {kinds: [mail.send], per: agent, max: 5, window: 1h, agents: [bto]} # error: did you mean "bot"?
  mail_per_dya: null # warning: no such default to remove: did you mean "mail_per_day"?
  mail_per_thread: null
without: {patterns: {words: [secrets]}} # warning: the default has no "secrets"
contacts: {allow: ["@gmail.com", "@example.com"]} # warning: anyone can get an address
mail: {max_age: 48h, max_without_owner: 9, free_busy: {tell: [contacts], ahead: 31d}}
patterns:
  max_prose: 4000
  keywords: null # warning: it is empty
  words: null
  injections: null # warning: it is empty
`}))
}

func TestARuleThatSaysNothingOfAnAbsentValueIsFound(t *testing.T) {
	t.Parallel()
	wantMarked(t, enginetest.Bundle(t, "", map[string]string{"rules/mine.rego": rules(`
		_params.headers["X-A"] != "b" # warning: write object.get(input.action.params, ["headers", "X-A"], "")
		team := _params.headers.b; lower(team) != "b" # warning: a.b says nothing when input.action.params.headers.b is
		not input.action.key in {"a"} # warning: write object.get(input.action, ["key"], "")
		not startswith(_params.arguments.path, "/tmp") # warning: is absent
		+deny contains {"rule": "a.k", "message": sprintf("%s", [k])} if k := input.action.key # error: reads input.action.key
		+deny contains {"rule": "a.k", "message": k} if { k := input.action.key; k == "a" }
		_other_body
		+_other_body if _params.schema != "a" # warning: a.b says nothing
		_params.headers["X-B"] == "1" # warning: write data.writ.lib.header("X-B")
		+hold contains {"rule": "a.c", "message": _params.arguments.x} # warning: the message of a.c reads
		_params.method == "post" # error: a.b says nothing of one: did you mean "POST"?
		_params.method in {"PUT", "Patch"} # error: did you mean "PATCH"?
		lower(_params.method) == "POST" # error: lower never gives "POST"
		"https://Example.com/" in input.effect.origins # error: an origin is never
		input.effect.url.origin == "https://example.com:443" # error: an origin is never
		+_params := input.action.params

		_params.method != "GET"; "https://example.com" in input.effect.origins
		not _params.headers["X-C"] == "b"
		object.get(_params, ["headers", "X-D"], "") != "b"; lib.header("X-D") != "b"
		_params.arguments.branch; _params.arguments.branch != "main"
		_params.arguments.repo != "ours"
		not _params.arguments.repo
		not _fine
		+_fine if _params.arguments.mode != "force"
		+hold contains {"rule": "a.c", "message": _params.arguments.y} if _params.arguments.y > 1`)}))
}

func loadError(t *testing.T, settings string, files map[string]string) string {
	_, err := policy.Load(t.Context(), enginetest.Bundle(t, settings, files))
	return fmt.Sprint(err)
}

func TestEachErrorInARuleFailsTheLoadAndARecordedBundleStillCompiles(t *testing.T) {
	t.Parallel()
	for body, want := range map[string]string{
		"input.efect.writes": `"effect"?`, "data.settings.limts": `"limits"?`, "input.action.params.mehtod": `"method"?`,
		`input.action.kind == "http.requets"`: `"http.request"?`, "_f(input.effect)\n+_f(e) if e.wirtes": `"writes"?`,
	} {
		if got := loadError(t, "", map[string]string{"rules/mine.rego": rules(body)}); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	files, err := load.Read(enginetest.Bundle(t, "contacts: {block: [firm.test]}",
		map[string]string{"rules/mine.rego": rules("input.action.params.mehtod")}))
	enginetest.Must(t, err)
	_, err = policy.LoadRecorded(t.Context(), files)
	enginetest.Must(t, err)
}

func TestRulesThatWouldNotBeLoadedFailTheLoad(t *testing.T) {
	t.Parallel()
	for name, refused := range map[string]bool{
		"rules/mine.rgeo": true, "rules/.mine.rego": true, "rules/mine": true, "schemas/mine.rego": true,
		".drafts/mine.rego": true, "rules/mine.rego.1": true, "rules/mine.rego.orig": false, "rules/mine.rego~": false,
		"rules/.mine.rego.swp": false, "rules/mine.rego.off": false, "README.md": false,
	} {
		_, err := load.Read(enginetest.Bundle(t, "", map[string]string{
			name: "# Mine.\r\npackage writ.rules.mine\r\n", "..data/rules/flow.rego": "package writ.rules.flow",
		}))
		if (err != nil) != refused || refused && !strings.HasPrefix(err.Error(), name+": ") {
			t.Errorf("%s: got %v", name, err)
		}
	}
	_, err := load.Read(fstest.MapFS{"patch.json": {}})
	if !strings.Contains(fmt.Sprint(err), "delta bundle") {
		t.Errorf("got %v", err)
	}
}

func TestAnEntryThatCouldMatchNothingIsAnError(t *testing.T) {
	t.Parallel()
	wantMarked(t, enginetest.Bundle(t, "", map[string]string{"settings/data.yaml": `
agents:
  bot:
    kinds: [tool.call]
    origins:
      - https://example.com:70000 # error: a port from 1 to 65535
      - "https://exa\u200Bmple.com" # error: write scheme://host
  "bot,": {kinds: []} # error: a stray comma
holds: {expire_after: 24h, max_pending: 1}
limits: {}
flow: {expire_after: 0s} # error: does not match
contacts:
  allow: [ana@firm.test, "@firm.test", "*@Firm.test.", o'neil+a@firm.test, josé@firm.test, crab_1, "#support",
    ana.silva, "+15550100", "@ana:matrix.test"]
  block:
    - ana@firm.test, # error: one bare address
    - ana@firm.test; # error: one bare address
    - mailto:ana@firm.test # error: one bare address
    - "'ana@firm.test'" # error: one bare address
    - "(ana@firm.test)" # error: one bare address
    - "\u200Bana@firm.test" # error: one bare address
    - "jose\u0301@firm.test" # error: accents apart
    - ａｎａ@firm.test # error: write "ana@firm.test"
    - "@.firm.test" # error: one bare address
    - ana@ # error: one bare address
    - crab, # error: one bare address
    - https://firm.test # error: one bare address
    - firm.test # error: write "@firm.test"
    - Firm.co.uk # error: write "@Firm.co.uk"
mail: {max_age: 48h, max_without_owner: 9, free_busy: {tell: [contacts], ahead: 31d}}
commands:
  looks: {traits: [], prefixes: [ls], unless: ["-exec\u00A0"]} # error: U+00A0
  a: {traits: [], prefixes: ["git diff:*"]} # error: no * at the end
  b: {traits: [], prefixes: ["git  diff"]} # error: one space between
  c: {traits: [], prefixes: [ls], unless: ["--config*"]} # error: no * at the end
tools:
  "mail\u200B": {} # error: U+200B
  crm: {"send_*": [sends]} # error: one tool's whole name
patterns:
  max_prose: 4000
  keywords: ["\u200B"] # error: does not match
  words: [a]
  injections:
    - '[Ā-ſ]+ (?-i:a)B\b'
    - "\bignore\b" # error: use single quotes
  credentials:
    loud: {pattern: '(?-i)AK\d{8}'} # error: take the flag out
    good: {pattern: '(?:ak|bk)_\d{8}', anchors: [k_]}
    bad: {pattern: '(?:ak|bk)_\d{8}', anchors: [ak_]} # error: matches "bk_99999999"
`}))
}

func TestAnyFileWithRulesUnderRulesBesideTheBundleIsRefused(t *testing.T) {
	for name, refused := range map[string]bool{
		"rules/a/mine.rego": true, "rules/mine.rgeo": true, "rules/mine.rego.off": false, "docs/a/mine.rego": false,
	} {
		project := fstest.MapFS{name: {Data: []byte("package writ.rules.mine\n")}}
		if err := load.StrayBeside(project, func(string) bool { return false }); (err != nil) != refused {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
