package toolcall

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/policy"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

var must = enginetest.Must

func describer(t *testing.T, settings string) Describer {
	bundle, err := policy.Load(t.Context(), enginetest.Bundle(t, settings, nil))
	must(t, err)
	lookup := func(ctx context.Context, a action.Action, seen engine.Effect, entry *Entry) error {
		eval := bundle.Begin()
		return errors.Join(ctx.Err(), eval.Set("action", a), eval.Set("effect", seen), eval.Ask(ctx, policy.Tool, entry))
	}
	return Describer{Lookup: lookup, Own: map[string]string{}}
}

func (d Describer) call(t *testing.T, name, arguments, dir string) (engine.Effect, error) {
	params := action.ToolCallParams{Server: "box", Tool: name, Arguments: json.RawMessage(arguments)}
	return d.Describe(t.Context(), action.New(action.ToolCall, params, ""), Place{Dir: dir})
}

func TestEveryWayToNameAFileLeadsToIt(t *testing.T) {
	root, d := t.TempDir(), describer(t, "")
	work := filepath.Join(root, "work")
	t.Setenv("HOME", root)
	for _, dir := range []string{"work/src", "writ/policies/rules"} {
		must(t, os.MkdirAll(filepath.Join(root, dir), 0o700))
	}
	for link, target := range map[string]string{
		"rules": "../writ/policies/rules", "dangling": "rules/new.rego", "loop": "loop",
	} {
		must(t, os.Symlink(target, filepath.Join(work, link)))
	}
	d.Own[filepath.Join(root, "writ", "policies")] = "policy"
	for arguments, want := range map[string]bool{
		`{"file_path": "../writ/policies/x"}`:                                        true,
		`{"path": "rules/a/b.rego"}`:                                                 true,
		`{"path": "` + strings.Repeat("./", maxPath) + `rules/x"}`:                   true,
		`{"path": "dangling"}`:                                                       true,
		`{"path": "rules/../main.rego"}`:                                             true,
		`{"paths": ["src", "~/writ/Policies"]}`:                                      true,
		`{"uri": "file://ROOT/writ/policies"}`:                                       true,
		`{"path": "@ROOT/writ/policies/x"}`:                                          true,
		`{"path": "@../writ/policies"}`:                                              true,
		`{"path": " ../writ/policies\n"}`:                                            true,
		`{"path": "../writ/policies</arg_value>>"}`:                                  true,
		`{"any": "@file://localhostROOT/writ/%70olicies?x"}`:                         true,
		`{"images": ["@rules/x"]}`:                                                   true,
		`{"input": "<<EOF\n*** Begin Patch\n*** Delete File: @~/writ/policies/x\n"}`: true,
		`{"path": "@types/node/index.d.ts"}`:                                         false,
		`{"command": "cat ../w*/pol?cies"}`:                                          true,
		`{"command": "cat ../writ/'poli'cies"}`:                                      true,
		`{"command": "tar --file=../writ/policies/x"}`:                               true,
		`{"command": "sort -o../writ/policies/x"}`:                                   true,
		`{"command": "cp -r policies ../writ"}`:                                      true,
		`{"command": "ls && cp -r src/policies $HOME/writ/"}`:                        true,
		`{"command": "cp a ../writ"}`:                                                false,
		`{"command": "echo>$HOME/writ/policies/x"}`:                                  true,
		`{"command": "cd .. && cd writ; rm -r policies"}`:                            true,
		`{"command": ["sh", "-c", "touch rules/x"]}`:                                 true,
		`{"command": "ls policies", "workdir": "../writ"}`:                           true,
		`{"command": "*** Begin Patch\n*** Update File: rules/x\n+a\n"}`:             true,
		`{"command": "*** Begin Patch\n*** Add File: a\n+rules/x\n"}`:                false,
		`{"file_path": "../writ/policies-old/x", "content": "rules"}`:                false,
		`{"path": "loop/x"}`:                                                         false,
	} {
		effect, err := d.call(t, "any", strings.ReplaceAll(arguments, "ROOT", root), work)
		must(t, err)
		if paths := effect.Local.(local).Paths; slices.ContainsFunc(paths, func(p path) bool { return p.Own != "" }) != want {
			t.Errorf("%s: got %+v", arguments, paths)
		}
	}
}

func TestTheSettingsSayWhatAnEffectHas(t *testing.T) {
	d := describer(t, "tools: {box: {save: [writes], mail: {traits: [sends], recipients: [to, message.cc]}}}")
	saved, err := d.call(t, "save", `{"a/b": ["x", 4111111111111111111, {"c": 1.50}]}`, t.TempDir())
	want := []engine.Text{
		{Path: "/arguments/a~1b/0", Text: "x"}, {Path: "/arguments/a~1b/1", Text: "4111111111111111111"},
		{Path: "/arguments/a~1b/2/c", Text: "1.50"},
	}
	if must(t, err); !saved.Writes || !slices.Equal(saved.Texts, want) {
		t.Errorf("got %+v", saved)
	}
	for arguments, want := range map[string]string{
		`{"to": "Ana <Ana@Example.org>; b.en+x@gmail.com"}`:      "[ana@example.org ben@gmail.com]",
		`{"TO": ["#General", 17], "about": "not@example.org"}`:   "[#general 17]",
		`{"message": [{"cc": [{"address": "cy@example.net"}]}]}`: "[cy@example.net]",
		`{"to": null}`: "[]",
		`{"to": "\"x@evil.example\" <a@b.example>"}`: "not plain addresses",
		`{"to": "a@b.example x@evil.example"}`:       "not plain addresses",
	} {
		effect, err := d.call(t, "mail", arguments, t.TempDir())
		slices.Sort(effect.Recipients)
		if got := fmt.Sprint(effect.Recipients, err); !strings.Contains(got, want) || effect.Writes {
			t.Errorf("%s: got %s", arguments, got)
		}
	}
}

func TestAnArgumentThatIsNamedLikeRecipientsHasThem(t *testing.T) {
	d := describer(t, `tools: {box: {bare: [sends], partly: {traits: [sends], recipients: [to]}, local: [writes],
  none: {traits: [sends], recipients: []}, except: {traits: [sends], not_recipients: [Filter.to]}}}`)
	for _, tt := range []struct{ tool, arguments, want string }{
		{"bare", `{"to": "a@x.test", "BCC": ["b@x.test"], "body": "c@x.test"}`, "[a@x.test b@x.test]"},
		{"partly", `{"to": "ana", "bcc_emails": "b@x.test"}`, "[ana b@x.test]"},
		{"unlisted", `{"m": {"toRecipients": [{"emailAddress": {"name": "Ana", "address": "a@x.test"}}]}}`, "[a@x.test]"},
		{"bare", `{"message.to": "a@x.test", "attendees": ["#general", "+15550100"]}`, "[#general +15550100 a@x.test]"},
		{"bare", `{"to": "2026-01-31", "cc": true, "total": "a@x.test"}`, "[]"},
		{"bare", `{"to": ["icons/logo@2x.png", "node_modules/@types/node", "react@18.2.0", "HEAD@{1}", "-1d@d"]}`, "[]"},
		{"bare", `{"to": ["git@x.test:a/b.git", "https://x.test/@a.test", "#FF0000", "#12", "+1234.56"]}`, "[]"},
		{"bare", `{"to": "a/b@x.test", "cc": "c@163.test", "bcc": "@ana"}`, "[@ana a/b@x.test c@163.test]"},
		{"bare", `{"attendees": [{"email": "a@x.test", "displayName": "Ana @ x.test", "comment": "@ 5"}]}`, "[a@x.test]"},
		{"bare", `{"to_addrs": ["a@x.test"], "extraCc": "b@x.test", "recipient_id": "c@x.test"}`,
			"[a@x.test b@x.test c@x.test]"},
		{"bare", `{"in_reply_to": "<1@x.test>", "account": "a@x.test", "token": "b@x.test"}`, "[]"},
		{"bare", `{"to": "\"a@x.test\" <A@x.test>"}`, "[a@x.test]"},
		{"local", `{"to": "a@x.test"}`, "[]"},
		{"none", `{"to": "a@x.test"}`, "[]"},
		{"except", `{"filter": {"to": "a@x.test"}, "to": "b@x.test"}`, "[b@x.test]"},
	} {
		effect, err := d.call(t, tt.tool, tt.arguments, t.TempDir())
		must(t, err)
		if got := fmt.Sprint(effect.Recipients); got != tt.want {
			t.Errorf("%s %s: got %s, want %s", tt.tool, tt.arguments, got, tt.want)
		}
	}
}

func TestAnAddressIsFoundAnywhereInASend(t *testing.T) {
	d := describer(t, "")
	for arguments, want := range map[string]string{
		`{"raw": "Bcc: Ana <ANA@firm.test>."}`:                "ana@firm.test",
		`{"url": "mailto:?bcc=x,%20ana%40firm.test&y=5%"}`:    "ana@firm.test",
		`{"raw": "VG86IGFuYUBmaXJtLnRlc3QNCg0KPz8_Pg=="}`:     "ana@firm.test",
		`{"json": "{\"bcc\": \"x,\\nana\\u0040firm.test\"}"}`: "ana@firm.test",
		`{"text": "请发给ana@firm.test谢谢"}`:                      "ana@firm.test",
		`{"roles": {"'ana@firm.test'": "editor"}}`:            "ana@firm.test",
		`{"who": "\"ana\"@firm.test"}`:                        "ana@firm.test",
		`{"who": "o'neil@bücher.test"}`:                       "o'neil@xn--bcher-kva.test",
	} {
		effect, err := d.call(t, "any", arguments, t.TempDir())
		must(t, err)
		if got := effect.Local.(local).Mentions; !slices.Contains(got, want) {
			t.Errorf("%s: got %q", arguments, got)
		}
	}
}

func TestRecipientsMustBeArgumentsOfTheTool(t *testing.T) {
	const nested = `{"properties": {"messages": {"items": {"anyOf": [{"$ref": "#/$defs/m"}, {"$ref": "#"}]}}, "extra": {}},
		"$defs": {"m": {"properties": {"To": {}}}}}`
	for _, tt := range []struct {
		name, schema string
		good         bool
	}{
		{"too", `{"properties": {"to": {}}}`, false},
		{"too", `{"type": "object"}`, true},
		{"messages.to", nested, true},
		{"extra.to", nested, true},
		{"messages.too", nested, false},
		{"to", nested, false},
	} {
		var schema any
		must(t, json.Unmarshal([]byte(tt.schema), &schema))
		d := describer(t, "tools: {box: {mail: {recipients: ["+tt.name+"]}}}")
		if err := d.CheckRecipients(t.Context(), "box", "mail", schema); (err == nil) != tt.good {
			t.Errorf("%s in %s: got %v", tt.name, tt.schema, err)
		}
	}
}
