package model_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/adapters/model"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/testkit/modeltest"
)

const querySchema = `{"properties":{"query":{"type":"string"}},"type":"object"}`

var (
	searchTool = action.ModelTool{Name: "search", Description: "Searches.", Parameters: json.RawMessage(querySchema)}
	withSearch = action.ModelGenerateParams{Prompt: hello.Prompt, Tools: []action.ModelTool{searchTool}}
)

func (s *stage) call(calls ...modeltest.Call) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.model.Calls = func(modeltest.Request) []modeltest.Call { return calls }
}

func TestToolsAreOfferedAndNeedNotBeUsed(t *testing.T) {
	const want = `"tools":[{"type":"function","function":{"name":"search","description":"Searches.","parameters":` +
		querySchema + `}}]`
	for _, api := range apis {
		s := newStage(t)
		s.call()
		s.answer("Hello.")
		d := inspected(t, s.config(api)).submit(action.ModelGenerate, withSearch)
		_, body := s.last()
		if string(d.Result) != `{"text":"Hello."}` || !strings.Contains(string(body), want) ||
			!slices.Equal(s.model.Requests()[0].Tools, []string{"search"}) {
			t.Errorf("%s: sent %s, got %+v", api, body, d)
		}
	}
}

func TestCallsAreReportedAsBoundedObjects(t *testing.T) {
	large := `{"query":"` + strings.Repeat("é", 130<<10) + `"}`
	for _, api := range apis {
		s := newStage(t)
		r := inspected(t, s.config(api))
		for arguments, want := range map[string]string{
			` {"query": "cafe"}`: `{"query":"cafe"}`,
			``:                   `{}`,
			`[1]`:                `{"raw":"[1]"}`,
			`{"query":`:          `{"raw":"{\"query\":"}`,
			large:                `{"raw":"{\"query\":\"` + strings.Repeat("é", 490) + `"}`,
		} {
			s.call(modeltest.Call{Name: "search", Arguments: arguments})
			d := r.submit(action.ModelGenerate, withSearch)
			if string(d.Result) != `{"calls":[{"arguments":`+want+`,"name":"search"}],"text":""}` {
				t.Errorf("%s: %.40s gave %s %s", api, arguments, d.Result, d.Error)
			}
		}
		s.call(slices.Repeat([]modeltest.Call{{Name: strings.Repeat("x", 99), Arguments: "{}"}}, 40)...)
		got := result[action.ModelGenerateResult](t, r.submit(action.ModelGenerate, hello))
		if len(got.Calls) != 32 || got.Calls[7].Name != strings.Repeat("x", 64) {
			t.Errorf("%s: tools that were never offered gave %+v", api, got)
		}
	}
}

func TestCallsComeWithoutTextAndNeverCutOff(t *testing.T) {
	const said = `"message":{"content":"Let me look.","tool_calls":[{"function":{"name":"search","arguments":null}}]}`
	for api, reply := range map[string]string{
		"ollama": `{` + said + `,"done":true,"done_reason":"stop"}`,
		"openai": `{"choices":[{` + said + `,"finish_reason":"stop"}]}`,
	} {
		s := newStage(t)
		r := inspected(t, s.config(api))
		s.reply(200, reply)
		d := r.submit(action.ModelGenerate, withSearch)
		if string(d.Result) != `{"calls":[{"arguments":{},"name":"search"}],"text":""}` {
			t.Errorf("%s: got %s %s", api, d.Result, d.Error)
		}
		s.reply(200, strings.Replace(reply, "stop", "length", 1))
		r.wantFailure(r.submit(action.ModelGenerate, withSearch), true, "cut off")
	}
}

func TestFailureAtToolsIsARefusal(t *testing.T) {
	s := newStage(t)
	s.model.NoTools = true
	s.answer("Hello.")
	r := inspected(t, s.config(""))
	r.wantFailure(r.submit(action.ModelGenerate, withSearch), true, "does not support tools")
	result[action.ModelGenerateResult](t, r.submit(action.ModelGenerate, hello))
	for _, body := range []string{
		`{"error":"error parsing tool call: raw='{', err=unexpected end of JSON input"}`,
		`{"error":"XML syntax error on line 3: element <parameter> closed by </function>"}`,
		`{"error":{"code":500,"message":"tools param requires --jinja flag","type":"server_error"}}`,
	} {
		s.reply(500, body)
		r.wantFailure(r.submit(action.ModelGenerate, withSearch), true, "ask without them")
		r.wantFailure(r.submit(action.ModelGenerate, hello), false, "status 500")
	}
	for status, body := range map[int]string{500: `{"error":"no memory"}`, 404: `{"error":"model 'tool' not found"}`} {
		s.reply(status, body)
		r.wantFailure(r.submit(action.ModelGenerate, withSearch), false, "check its log")
	}
}

func TestBadToolsAreNotSent(t *testing.T) {
	s := newStage(t)
	r := inspected(t, s.config("openai"))
	both, unnamed, long := withSearch, withSearch, withSearch
	both.Schema = json.RawMessage(scoreSchema)
	unnamed.Tools = []action.ModelTool{{Parameters: searchTool.Parameters}}
	for _, params := range []action.ModelGenerateParams{both, unnamed} {
		if d := r.submit(action.ModelGenerate, params); !d.Because(action.RuleInvalid) {
			t.Errorf("got %+v", d)
		}
	}
	long.Tools = []action.ModelTool{{Name: "a", Description: strings.Repeat("会", 17000), Parameters: []byte("{}")}}
	r.wantFailure(r.submit(action.ModelGenerate, long), true, "do not fit in 16384")
	if got := s.model.Requests(); len(got) != 0 {
		t.Errorf("the model saw %d prompts", len(got))
	}
}

func TestPolicySeesTheToolsStrings(t *testing.T) {
	got, err := adapters(t)[action.ModelGenerate].Describe(t.Context(), action.New(action.ModelGenerate, withSearch, ""))
	want := []engine.Text{
		{Path: "/prompt/0/text", Text: "Say hello."}, {Path: "/tools/0/name", Text: "search"},
		{Path: "/tools/0/description", Text: "Searches."}, {Path: "/tools/0/parameters", Text: querySchema},
	}
	if err != nil || !slices.Equal(got.Texts, want) {
		t.Errorf("got %+v, %v", got.Texts, err)
	}
}

func TestJudgeThatCallsAToolGivesNoVerdict(t *testing.T) {
	s := newStage(t)
	r := inspected(t, s.config(""))
	s.reply(200, `{"done":true,"message":{"content":"{\"reason\":\"Fine.\",\"approve\":true}",`+
		`"tool_calls":[{"function":{"name":"approve"}}]}}`)
	d := r.submit(action.ModelJudge, action.ModelJudgeParams{Prompt: hello.Prompt, Text: "abc"})
	r.wantFailure(d, true, `the judge called the tool "approve"`)
}

func TestOperatorCanInstructTheJudge(t *testing.T) {
	s := newStage(t)
	s.answer(`{"reason":"Fine.","approve":true}`)
	config := s.config("openai")
	config.JudgePrompt = "Be strict.\n"
	d := inspected(t, config).submit(action.ModelJudge, action.ModelJudgeParams{Prompt: hello.Prompt, Text: "abc"})
	if !result[action.ModelJudgeResult](t, d).Approve || s.model.Requests()[0].System != "Be strict." {
		t.Errorf("the model saw %+v", s.model.Requests())
	}
	config.JudgePrompt = strings.Repeat("Be strict. ", 8000)
	if _, err := model.Kinds(config, new(egress.Client)); err == nil || !strings.Contains(err.Error(), "prompts.judge") {
		t.Errorf("overlong instructions gave %v", err)
	}
}
