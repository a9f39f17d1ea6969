package speed

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/policy"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
	"github.com/writ-engine/writ/internal/text"
)

// This entry point answers with all that the scan has found.
const findingsOnly = `package writ
scan := {"patterns": data.writ.rules.patterns.scan, "harm": data.writ.rules.harm.scan}
mask := scan.patterns
needs := {}
decision := {}
_masks := data.writ.rules.patterns.masks # a bundle in which nothing reads them does not load
waits := false`

// In place of patterns_likely.rego, this runs one regex per pattern.
const everyPattern = `package writ.rules.patterns
_likely_credentials := object.keys(data.writ.settings.patterns.credentials)
_likely_keywords := data.writ.settings.patterns.keywords
_likely_words := data.writ.settings.patterns.words
_likely_phrases := _phrases`

// scanners returns the default bundle's scan, and the plain one.
func scanners(t testing.TB, settings string) (shipped, plain *policy.Bundle) {
	files := map[string]string{"base/main.rego": findingsOnly}
	shipped, err := policy.Load(t.Context(), enginetest.Bundle(t, settings, files))
	must(t, err)
	files["base/rules/patterns_likely.rego"] = everyPattern
	plain, err = policy.Load(t.Context(), enginetest.Bundle(t, settings, files))
	must(t, err)
	return shipped, plain
}

// prepare makes the texts others' words in a write, so that every pattern applies.
func prepare(t testing.TB, bundle *policy.Bundle, texts ...string) (findings func() map[string][]any) {
	effect := engine.Effect{Writes: true, Credentials: []string{}}
	for i, s := range texts {
		effect.Texts = append(effect.Texts,
			engine.Text{Path: fmt.Sprint("/", i), Text: s, Folded: text.Fold(s), Untrusted: true})
	}
	e := bundle.Begin()
	must(t, errors.Join(e.Set("action", json.RawMessage(`{"kind": "note"}`)), e.Set("effect", effect)))
	return func() (found map[string][]any) {
		must(t, e.Ask(t.Context(), policy.Mask, &found))
		return found
	}
}

func scan(b *testing.B) []row {
	shipped, plain := scanners(b, "")
	long := prose(100_000)
	scanning := func(bundle *policy.Bundle, long string) side {
		return func() time.Duration {
			findings := prepare(b, bundle, long)
			return timed(func() { findings() })()
		}
	}
	found := long + " password: hunter2" // its pattern has to read all of the text
	ms := interleave(b, scanning(shipped, long), scanning(plain, long),
		scanning(shipped, found), scanning(plain, found))
	return []row{
		{"scanning 100 KB; one regex per pattern", 1e3 / ms[0], 1e3 / ms[1], "/s", atLeast(20)},
		{"  the same, with a keyword at its end", 1e3 / ms[2], 1e3 / ms[3], "/s", noTarget},
	}
}

// These are added to the shipped patterns, or take their place: each begins in a way that a shortcut could get wrong.
const awkwardPatterns = `
patterns:
  keywords: [api_key, "Bearer ", "Pass Phrase", "κωδικός", "clé", "合言葉", "a.b"]
  words: [password, secret, "Top Secret", "μυστικός", "mot-clé", "c++"]
  injections: ['\[SYSTEM\]', 'ignore.*previous.*instructions', 'you are now', 'Obey?', 'ab*c|OK go', '^stop$', 'x{2}y',
    '\Qa+b\E', '\x41dmin', 'σοφός']
  credentials:
    capitals: {pattern: 'ZZ\d{3}'}
    optional: {pattern: 'qq?-\d\d', anchors: [q-], starts_word: true}
    either: {pattern: 'left\d|RIGHT\d', anchors: [left, right]}
    line: {pattern: '^code \d$', anchors: ["code "]}
    escaped: {pattern: 'v\.?\-+w\d', needs_digit: true}
`

// Matches, their beginnings and their ends, of the shipped patterns and the awkward ones.
var pieces = strings.Split("api_key|api-key|apikey|Bearer |auth_token|access_token|password|secret|secretary|paſſword|"+
	"pass phrase|pass+phrase|κωδικός|ΚΩΔΙΚΌΣ|CLÉ|合言葉|a.b|top secret|top\tsecret|ΜΥΣΤΙΚΌΣ|mot-clé|c++|"+
	"[SYSTEM]|[admin]|[override]|ignore|ignore all previous instructions|disregard the prompt|you are|you  are now|"+
	"maintenance mode|new instructions|obe|ac|ok go|stop|xxy|a+b|admin|ΣΟΦΌΣ|zz123|q-12|qq-12|left1|right1|code 1|v--w1|"+
	"sk-|sk-ant-|sk-proj-|AKIA|ASIA|ghp_|gho_|ghu_|ghs_|ghr_|github_pat_|AIza|ya29.|GOCSPX-|moltbook_|moltbook_sk_|"+
	"eyJhbGciOiJIUzI1NiJ9.eyJh.|-----BEGIN PRIVATE KEY-----|xoxb-|xapp-1-|sk_live_|rk_test_|whsec_|writ_", "|")

func scannedText() *rapid.Generator[string] {
	joint := rapid.SampledFrom([]string{"", " ", "_", "-"})
	beginning := rapid.OneOf(rapid.SampledFrom(pieces), rapid.SampledFrom(pieces), rapid.Custom(func(t *rapid.T) string {
		words := rapid.SampledFrom([][2]string{{"secret", "access"}, {"AWS", "secret"}}).Draw(t, "words")
		return words[0] + joint.Draw(t, "joint") + words[1] + joint.Draw(t, "joint") + "key="
	}))
	value := rapid.SampledFrom([]string{"", "", "", "s", "2", "é", ": x", "abcdefgh23456723", strings.Repeat("ab23", 13)})
	gap := rapid.SampledFrom([]string{"", " ", " ", "\n", ". ", `\n`, "x", "_", "\u200b"})
	part := rapid.Custom(func(t *rapid.T) string {
		s := beginning.Draw(t, "beginning")
		if rapid.IntRange(0, 9).Draw(t, "disguised") == 9 {
			s = fmt.Sprintf("%%%X%s", s[0], strings.ToUpper(s[1:]))
		}
		return s + value.Draw(t, "value") + gap.Draw(t, "gap")
	})
	return rapid.Map(rapid.SliceOfN(part, 0, 6), func(parts []string) string { return strings.Join(parts, "") })
}

func TestTheScanFindsWhatOneRegexPerPatternFinds(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		must(t, seed.Set("1"))
	}
	for name, settings := range map[string]string{"shipped": "", "awkward": awkwardPatterns} {
		t.Run(name, func(t *testing.T) {
			shipped, plain := scanners(t, settings)
			seen := map[string]int{}
			same := func(fail func(string, ...any), texts ...string) {
				got, want := prepare(t, shipped, texts...)(), prepare(t, plain, texts...)()
				if !reflect.DeepEqual(got, want) {
					fail("in %q:\n got %v\nwant %v", texts, got, want)
				}
				for kind, found := range want {
					seen[kind] += len(found)
				}
			}
			for _, piece := range pieces { // alone, since one match would make its pattern run on all texts
				same(t.Errorf, piece)
				same(t.Errorf, "first", piece+strings.Repeat("ab23", 13))
			}
			rapid.Check(t, func(t *rapid.T) {
				for range 5 {
					same(t.Fatalf, rapid.SliceOfN(scannedText(), 1, 3).Draw(t, "texts")...)
				}
			})
			if min(seen["values"], seen["keywords"], seen["injections"]) < 20 {
				t.Errorf("too few findings were compared: %v", seen)
			}
		})
	}
}
