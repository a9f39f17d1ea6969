package policies_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

// filler is n letters and digits. The keys below are put together from it, so that no file holds a whole one.
func filler(n int) string { return strings.Repeat("Qx7Lm2Zp", n)[:n] }

func pem(label, body string) string {
	return fmt.Sprintf("-----BEGIN %s-----\n%s\n-----END %[1]s-----", label, body)
}

var (
	githubToken = "ghp_" + filler(36)
	awsKeyID    = "AKIA" + strings.ToUpper(filler(16))
	awsSecret   = filler(18) + "/" + filler(10) + "+" + filler(10)
)

var credentials = []struct{ name, value string }{
	{"anthropic", "sk-ant-api03-" + filler(40) + "_-" + filler(51) + "AA"},
	{"anthropic", "sk-ant-oat01-" + filler(95)},
	{"aws", awsKeyID},
	{"aws_temporary", "ASIA" + strings.ToUpper(filler(16))},
	{"github", githubToken},
	{"github", "ghs_" + filler(36)},
	{"github", "github_pat_" + filler(22) + "_" + filler(59)},
	{"google", "AIza" + "Sy" + filler(20) + "-_" + filler(11)},
	{"google", "ya29." + "a0" + filler(60) + "-" + filler(60)},
	{"google", "GOCSPX-" + filler(28)},
	{"jwt", "eyJ" + filler(33) + ".eyJ" + filler(70) + "." + filler(20) + "-_" + filler(21)},
	{"jwt", "eyJ" + filler(16) + ".e30."},
	{"moltbook", "moltbook_sk_" + filler(5) + "-_" + filler(25)},
	{"moltbook", "moltbook_" + filler(32)},
	{"openai", "sk-" + filler(48)},
	{"openai", "sk-proj-" + filler(9) + "_-" + filler(140)},
	{"openai", "sk-svcacct-" + filler(150)},
	{"private_key", pem("PRIVATE KEY", filler(64)+"\n"+filler(30)+"+/==")},
	{"private_key", pem("OPENSSH PRIVATE KEY", filler(70))},
	{"private_key", pem("RSA PRIVATE KEY", "Proc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,00\n\n"+filler(64))},
	{"private_key", pem("PGP PRIVATE KEY BLOCK", "\n"+filler(64)+"\n=abcd")},
	{"private_key", strings.ReplaceAll(pem("EC PRIVATE KEY", filler(64)), "\n", `\n`)},
	{"slack", "xoxb-" + "1234567890-1234567890123-" + filler(24)},
	{"slack", "xapp-1-" + "A0123456789-1234567890123-" + filler(64)},
	{"stripe", "sk_live_" + filler(99)},
	{"stripe", "rk_test_" + filler(24)},
	{"stripe", "whsec_" + filler(32)},
}

var disguises = map[string]func(string) string{
	"plain":      func(s string) string { return s },
	"upper case": strings.ToUpper,
	"zero-width": func(s string) string { return strings.Join(strings.Split(s, ""), "\u200b") },
	"full-width": func(s string) string {
		return strings.Map(func(r rune) rune {
			if r > ' ' && r <= '~' {
				return r - '!' + '！'
			}
			return r
		}, s)
	},
	"percent-encoded": percentEncode,
	"encoded twice":   func(s string) string { return strings.ReplaceAll(percentEncode(s), "%", "%25") },
}

func percentEncode(s string) string { return strings.ReplaceAll(fmt.Sprintf(" % X", s), " ", "%") }

func denied(redacted string) answer {
	return answer{action.Deny, []string{"patterns.credential"}, redacted}
}

func TestCredentialsAreDeniedAndMaskedInEveryDisguise(t *testing.T) {
	bot := newEngine(t, nil).Agent("bot", engine.Auto)
	for _, c := range credentials {
		for name, disguise := range disguises {
			t.Run(c.name+"/"+name, func(t *testing.T) {
				d := bot.Decide(t.Context(), post("Ключ «"+disguise(c.value)+"» ok"))
				wantAnswer(t, d, denied("Ключ «[CREDENTIAL:"+c.name+"]» ok"))
			})
		}
	}
}

func TestCredentialsAreFoundInEachPartOfARequest(t *testing.T) {
	const url = "https://api.example.com/"
	bot := newEngine(t, nil).Agent("bot", engine.Auto)
	for _, c := range credentials {
		oneLine := strings.ReplaceAll(c.value, "\n", " ")
		for part, params := range map[string]action.HTTPRequestParams{
			"path":   {Method: "GET", URL: url + percentEncode(c.value)},
			"query":  {Method: "GET", URL: url + "?q=" + percentEncode(c.value) + "&n=1"},
			"header": {Method: "GET", URL: url, Headers: map[string]string{"X-Id": oneLine}},
			"body":   {Method: "POST", URL: url, Body: fmt.Sprintf(`{"log": %q}`, "line\n"+c.value)},
		} {
			t.Run(c.name+"/"+part, func(t *testing.T) {
				wantAnswer(t, bot.Decide(t.Context(), request(params)), denied(""))
			})
		}
	}
}

func TestAnAWSSecretIsKnownByItsLabel(t *testing.T) {
	bot := newEngine(t, nil).Agent("bot", engine.Auto)
	for _, form := range []string{
		"aws_secret_access_key = %s", "export AWS_SECRET_KEY='%s'",
		`{"SecretAccessKey": "%s"}`, "Secret access key: %s",
	} {
		wantAnswer(t, bot.Decide(t.Context(), post(fmt.Sprintf(form, awsSecret))),
			denied(fmt.Sprintf(form, "[CREDENTIAL:aws_secret]")))
	}
	headers := map[string]string{"X-Secret-Access-Key": awsSecret}
	get := request(action.HTTPRequestParams{Method: "GET", URL: "https://api.example.com", Headers: headers})
	wantAnswer(t, bot.Decide(t.Context(), get), denied(""))
}

func TestCredentialsAreFoundDeepInALongText(t *testing.T) {
	bot := newEngine(t, nil).Agent("bot", engine.Auto)
	text := longText + githubToken + " " + disguises["zero-width"](awsKeyID) + " " + awsKeyID + " end"
	want := longText + "[CREDENTIAL:github] [CREDENTIAL:aws] [CREDENTIAL:aws] end"
	wantAnswer(t, bot.Decide(t.Context(), action.New("note.read", note{Text: text}, "")), denied(want))
}

func TestAnchorsOnlySaveTime(t *testing.T) {
	const file = "base/settings/data.yaml"
	var settings map[string]any
	must(t, yaml.Unmarshal(enginetest.Bundle(t, caseSettings(t), nil)[file].Data, &settings))
	patterns, _ := settings["patterns"].(map[string]any)
	kinds, _ := patterns["credentials"].(map[string]any)
	for _, kind := range kinds {
		fields, _ := kind.(map[string]any)
		delete(fields, "anchors")
	}
	plain, err := yaml.Marshal(settings)
	if must(t, err); strings.Contains(string(plain), "anchors") {
		t.Fatal("the anchors are still there")
	}
	with := newEngine(t, nil).Agent("bot", engine.Auto)
	without := newEngine(t, map[string]string{file: string(plain)}).Agent("bot", engine.Auto)

	random := rand.New(rand.NewPCG(1, 2)) //nolint:gosec // the same texts in every run
	verdicts := map[action.Verdict]int{}
	for range 400 {
		text := nearCredential(random)
		a, b := answerOf(t, with.Decide(t.Context(), post(text))), answerOf(t, without.Decide(t.Context(), post(text)))
		if !a.equal(b) {
			t.Fatalf("%q: %q with anchors, %q without", text, a, b)
		}
		verdicts[a.Verdict]++
	}
	if verdicts[action.Allow] < 40 || verdicts[action.Deny] < 40 {
		t.Errorf("the texts are too one-sided to show anything: %v", verdicts)
	}
}

// nearCredential returns a credential with a few changes near its start, where the anchors are.
func nearCredential(random *rand.Rand) string {
	text := "secret_access_key=" + awsSecret
	if i := random.IntN(len(credentials) + 1); i < len(credentials) {
		text = credentials[i].value
	}
	// A case-blind regex takes ſ for s, and the Kelvin sign for k. A plain search does not.
	if random.IntN(2) == 0 {
		text = strings.NewReplacer("s", "ſ", "S", "%C5%BF", "k", "\u212a", "K", `\u212a`).Replace(text)
	}
	pieces := append(strings.Split(" -_.aopru7İ%\u200b\u0301\x00", ""), "", `\n`)
	letters := strings.Split(text, "")
	for range random.IntN(3) {
		at := random.IntN(14)
		letters[at] = pieces[random.IntN(len(pieces))] + []string{"", letters[at]}[random.IntN(2)]
	}
	return strings.Join(letters, "")
}
