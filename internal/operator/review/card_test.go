package review

import (
	"slices"
	"strings"
	"testing"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
)

func TestAHeadersNameCannotPassForALabel(t *testing.T) {
	var c Card
	c.Kind = action.HTTPRequest
	c.sort([]engine.Text{{Path: "/headers/To", Text: "To: owner"}})
	if want := []Text{{Path: "/headers/To", Label: "header", Text: "To: owner"}}; !slices.Equal(c.Details, want) {
		t.Errorf("the details are %v", c.Details)
	}
}

func TestAToolsCardHasEachValueOnceOnALineOfItsOwn(t *testing.T) {
	var c Card
	c.Kind, c.Action.Params = action.ToolCall, []byte(`{"server":"bank","tool":"pay","arguments":{"to":"a\"b",`+
		`"sum":20,"tags":["x",1],"none":{},"lines":[{"sum":1.50,"note":"one\ntwo"}],"lines[0].sum":null}}`)
	c.sort([]engine.Text{{Path: "/arguments/sum", Text: "sum"}})
	var got []string
	for _, detail := range c.Details {
		got = append(got, detail.Label+" "+detail.Text)
	}
	want := []string{
		"tool bank__pay", "argument lines[0].note: one\ntwo", "argument lines[0].sum: 1.50", `argument "lines[0].sum": null`,
		"argument none: {}", "argument sum: 20", `argument tags: ["x",1]`, `argument to: a"b`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestASummaryTellsTwoActionsApartInOneShortLine(t *testing.T) {
	long := strings.Repeat("words\\n", 500)
	for _, c := range []struct{ kind, params string }{
		{action.ToolCall, `{"server":"bank","tool":"pay","arguments":{"a":"` + long + `","b":"` + long + `","z":{"sum":#}}}`},
		{action.ToolCall, `{"server":"codex","tool":"Bash","arguments":{"about":"` + long + `","command":"rm #"}}`},
		{action.ToolCall, `{"server":"files","tool":"read","arguments":{"path":"/` + strings.Repeat("a/", 200) + `#"}}`},
		{action.ToolCall, `{"server":"bank","tool":"pay#","arguments":7}`},
		{action.HTTPRequest, `{"method":"POST","url":"https://a.example/pay","body":"sum=#"}`},
		{action.MailSend, `{"to":["ana#@example.com"],"headers":{"subject":"Lunch"},"body":"` + long + `"}`},
		{"mine.own", `{"count":#}`},
	} {
		summary := func(n string) string {
			return Summary(&action.Action{Kind: c.kind, Params: []byte(strings.ReplaceAll(c.params, "#", n))})
		}
		if one := summary("1"); one == summary("2") || strings.Contains(one, "\n") || len([]rune(one)) > summaryLine+1 {
			t.Errorf("%.70s reads %q", c.params, one)
		}
	}
}
