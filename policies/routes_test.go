package policies_test

import (
	"context"
	"strings"
	"testing"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/adapters/web"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/adapters/stub"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

const routeSettings = `
routes:
  tickets: {origin: "https://API.example.com", methods: [get], paths: ["/tickets/**"], traits: [private, untrusted]}
  close: {origin: "https://api.example.com", methods: [DELETE], paths: ["/tickets/*"], traits: [destroys]}
  comment:
    origin: https://api.github.com
    methods: [POST]
    paths: ["/repos/acme/app/issues/*/comments", "/repos/acme/site/issues/*/comments"]
    traits: [writes, sends]
flow: {trusted: ["https://crm.example.com"]}
agents:
  bot:
    kinds: [http.request]
    routes: [tickets, close, comment, github_read, anthropic, openai, npm, go]
    origins: ["https://crm.example.com", "https://paste.example"]
    must_earn: false
  whole: {kinds: [http.request], origins: ["https://api.example.com"], must_earn: false}
`

// routed returns an engine that describes requests as the real adapter does. Its tests only authorize them.
func routed(t *testing.T) *engine.Engine {
	kind := web.Kinds(new(egress.Client))[0]
	kind.Adapter = stub.Adapter(kind.Adapter.Describe)
	return enginetest.New(t, enginetest.Options{Kinds: []engine.Kind{kind}, Settings: routeSettings}).Engine
}

// wantRequest takes a request as "METHOD URL BODY", and an answer as "VERDICT RULE".
func wantRequest(t *testing.T, agent *engine.Agent, line, want string) {
	t.Helper()
	fields := append(strings.SplitN(line, " ", 3), "")
	d := agent.Authorize(context.Background(),
		request(action.HTTPRequestParams{Method: fields[0], URL: fields[1], Body: fields[2]}), false)
	a := answerOf(t, d)
	if got := strings.Join(append([]string{string(a.Verdict)}, a.Rules...), " "); got != want {
		t.Errorf("%s: got %s, want %s: %+v", line, got, want, d.Reasons)
	}
}

func TestARouteGrantsOnlyItsMethodsAndPaths(t *testing.T) {
	e := routed(t)
	for line, want := range map[string]string{
		"GET https://api.github.com/repos/x/y/pulls?page=2":                           "allow",
		"POST https://api.github.com/repos/acme/app/issues/1/comments {}":             "allow",
		"POST https://api.github.com/repos/acme/%73ite/issues/1/comments {}":          "allow",
		"POST https://api.github.com/repos/acme/other/issues/1/comments {}":           "deny domains.route",
		"POST https://api.github.com/repos/acme/app/issues/1/2/comments {}":           "deny domains.route",
		"POST https://api.github.com/repos/acme/app/issues/1/comments/2 {}":           "deny domains.route",
		"POST https://api.github.com/repos/acme/app/issues/1%2F2/comments {}":         "deny domains.ambiguous_path",
		"POST https://api.github.com/repos/acme/app/issues/1/comments?_method=DELETE": "deny domains.route",
		"DELETE https://api.github.com/repos/acme/app":                                "deny domains.route",
		"GET https://api.github.com/repos/x/y {}":                                     "deny domains.route",
		"POST https://github.com/x/y.git/git-upload-pack 0000":                        "allow",
		"POST https://github.com/x/y.git/git-receive-pack 0000":                       "deny domains.route",
		"GET https://registry.npmjs.org/@types%2fnode":                                "allow",
		"GET https://api.example.com/tickets":                                         "allow",
		"GET https://api.example.com/tickets/1/notes":                                 "allow",
		"GET https://api.example.com/ticketsx":                                        "deny domains.route",

		"GET https://api.example.com/tickets/../users": "deny domains.ambiguous_path domains.route",

		"DELETE https://api.example.com/tickets/1": "hold harm.destroys",
		"GET https://pypi.org/simple/a/":           "deny domains.origin",
	} {
		wantRequest(t, e.Agent("bot", engine.Guarded).InRun(line), line, want)
	}
	wantRequest(t, e.Agent("default", engine.Guarded), "GET https://api.github.com/", "deny domains.origin")
}

func TestARoutesTraitsSayWhatMayFollowIt(t *testing.T) {
	e := routed(t)
	const messages = "POST https://api.anthropic.com/v1/messages "
	bot := e.Agent("bot", engine.Guarded)
	wantRequest(t, bot, "GET https://api.example.com/tickets/1", "allow")
	for line, want := range map[string]string{
		"POST https://paste.example/ data":                       "hold flow.send",
		"POST https://crm.example.com/ data":                     "allow",
		"GET https://api.example.com/tickets?page=2":             "allow",
		"GET https://registry.npmjs.org/left-pad":                "allow",
		"GET https://registry.npmjs.org/-/v1/search?text=data":   "hold flow.send",
		"GET https://proxy.golang.org/evil.example/data/@v/list": "hold flow.send",
		"POST https://api.openai.com/v1/files data":              "deny domains.route",

		"GET https://proxy.golang.org/github.com/spf13/cobra/@v/v1.0.0.zip": "allow",
		"GET https://proxy.golang.org/github.com/spf13/cobra/@v/list?a=b":   "hold flow.send",
		"GET https://sum.golang.org/lookup/golang.org/x/net@v0.1.0":         "allow",
		"GET https://sum.golang.org/lookup/evil.example/data@v0.1.0":        "hold flow.send",

		"GET https://storage.googleapis.com/proxy-golang-org-prod/1-a:b-v1.zip?Expires=1&Signature=a%2Fb": "allow",

		"GET https://storage.googleapis.com/another/a.zip": "deny domains.route",

		messages + `{"messages": [{"content": "my password"}],
			"tools": [{"name": "a", "input_schema": {"url": "b"}}]}`: "allow",
		messages + `{"messages": [{"content": [{"type": "tool_use",
			"input": {"url": "https://a.example"}}]}]}`: "allow",
		messages + `{"messages": [{"content": [{"source": {"type": "url",
			"\u0075rl": "https://a.example"}}]}]}`: "hold flow.send",

		messages + `{"tools": [{"type": "web_search_20250305", "name": "web_search"}]}`: "hold flow.send",
		messages + `{"mcp_servers": []}`:                                                "hold flow.send",
		messages + `not JSON`:                                                           "hold flow.send",
		`POST https://api.openai.com/v1/responses {"input": [{"content":
			[{"image_url": "https://a.example"}]}]}`: "hold flow.send",
	} {
		wantRequest(t, bot, line, want)
	}
	wantRequest(t, e.Agent("bot", engine.Approve).InRun("new"), messages+"{}", "allow")

	whole := e.Agent("whole", engine.Guarded)
	wantRequest(t, whole, "GET https://api.example.com/tickets/1", "allow")
	wantRequest(t, whole, "GET https://api.example.com/users", "hold flow.send")
}
