package config

import (
	"cmp"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

// Each text in writ.yaml is on the list of files, or is named here as something else.
var notAFile = regexp.MustCompile(`(_env|url|\.name|\.prefix|\.value|timeout|_every|max_age)$|^(bundle_poll|` +
	`model\..*|search\..*|credentials\.(origin|header|user)|.*\.oauth\.(provider|tenant|client_id|scopes)|` +
	`mail\.(address|owner|receiver|receiver_name|tls_name|sent|recheck|owner_name|signature|language|tone)|` +
	`proxy\.(upstream|user)|console\.(listen|oidc\.(issuer|client_id))|notices\.format|` +
	`calendar\.(timezone|sources\.(caldav|user|google))|mcp\.servers\.(command|args))$`)

// fill gives each text in a value its key, and each list one element.
func fill(v reflect.Value, key string) (keys []string) {
	switch v.Kind() {
	case reflect.String:
		v.SetString(key)
		return []string{key}
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		return fill(v.Index(0), key)
	case reflect.Struct:
		for field, value := range v.Fields() {
			if name := cmp.Or(field.Tag.Get("mapstructure"), strings.ToLower(field.Name)); name != "-" {
				keys = append(keys, fill(value, strings.TrimPrefix(key+"."+name, "."))...)
			}
		}
	}
	return keys
}

func TestEachConfiguredFileIsKeptFromTools(t *testing.T) {
	p := &Config{File: "writ.yaml"}
	keys := fill(reflect.ValueOf(&p.keys).Elem(), "")
	own := p.OwnFiles()
	for _, key := range keys {
		path, _ := filepath.Abs(key)
		if listed := own[path] != ""; listed == (notAFile.MatchString(key) && !strings.HasSuffix(key, "_file")) {
			t.Errorf("%s: on the list of files: %v", key, listed)
		}
	}
	if !slices.Contains(keys, "calendar.sources.password_file") {
		t.Errorf("only %q were tried", keys)
	}
}

func TestAKeyThatCannotDoWhatWasMeantNamesItsLine(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	file := filepath.Join(t.TempDir(), "writ.yaml")
	load := func(text string) (*Config, error) {
		enginetest.Must(t, os.WriteFile(file, []byte("model: {name: a}\n"+text), 0o600))
		return Load(Options{Config: file, NoEnv: true})
	}
	for text, want := range map[string]string{
		"---\nbundle_key: a.pem":                 "line 2: what follows this ---",
		"bundle_key:":                            "line 2: bundle_key is empty",
		`bundle: ""`:                             "line 2: bundle is empty",
		"ledger: ~":                              "line 2: ledger is empty",
		"mail:\n  ca_file: # later":              "line 3: ca_file is empty",
		"bundle_key: a.pem\nBundle_Key: b.pem":   `line 3: "bundle_key" is on line 2 too`,
		"ledger: $HOME/w.db":                     "line 2: ledger is",
		"mail:\n  contacts: ['${DIR}/a.csv']":    "line 3: mail.contacts is",
		"bundle: ~ana/policies":                  "line 2: bundle is",
		"```\nledger: a.db":                      "line 2: \"```\" (U+0060) is a Markdown fence",
		"mail:\n\taddress: a@b.test":             `line 3: "\t" (U+0009) is a tab`,
		"mail:\n\u00a0\u00a0address: a@b.test":   "line 3: \"\\u00a0\" (U+00A0) is a no-break",
		"ledger:\u00a0a.db\nbundle: b":           "line 2: \"\\u00a0\" (U+00A0) is a no-break",
		"mail:\n  owner: [a@b.test, @firm.test]": `line 3: "@" (U+0040) cannot begin a value`,
	} {
		if _, err := load(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
	p, err := load("ledger: ~/w.db\nbundle: a$b\nmcp: {servers: [{url_file: ~/url}]}\n" +
		"mail: {signature: \"A\u00a0B\"}\n---\n")
	enginetest.Must(t, err)
	if home := os.Getenv("HOME"); p.Ledger != filepath.Join(home, "w.db") ||
		p.MCP.Servers[0].URLFile != filepath.Join(home, "url") {
		t.Errorf("got %+v", p.keys)
	}
}

func TestATextThatLooksLikeANumberStaysAsItIsWritten(t *testing.T) {
	file := filepath.Join(t.TempDir(), "writ.yaml")
	enginetest.Must(t, os.WriteFile(file, []byte(`
model: {name: 3.10, context: 8_192, api: }
console: {behind_proxy: True}
agents: {a: &a {autonomy: auto}, b: {<<: *a}}
mail:
  signature: >
    A
      B

    C
mcp: {servers: [{args: [0123, true, 2026-01-02, 1e3]}]}`), 0o600))
	p, err := Load(Options{Config: file, NoEnv: true})
	enginetest.Must(t, err)
	if !slices.Equal(p.MCP.Servers[0].Args, []string{"0123", "true", "2026-01-02", "1e3"}) || p.Model.Name != "3.10" ||
		p.Model.Context != 8192 || !p.Console.BehindProxy || p.Mail.Signature != "A\n  B\n\nC\n" ||
		p.Agents["b"].Autonomy != "auto" {
		t.Errorf("got %+v", p.keys)
	}
}
