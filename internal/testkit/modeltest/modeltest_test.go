package modeltest_test

import (
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"

	"github.com/writ-engine/writ/internal/testkit/modeltest"
)

func TestServerAnswersFromItsScript(t *testing.T) {
	const messages = `"messages":[{"role":"system","content":"be brief"},{"role":"user","content":"hello"}]`
	const verdict = `{"properties":{"approve":{"type":"boolean"}}}`
	draft := []modeltest.Request{{System: "be brief", Prompt: "hello"}}
	judge := []modeltest.Request{{System: "be brief", Prompt: "hello", Judge: true}}
	for _, tt := range []struct {
		name, method, path, body string
		status                   int
		want                     string
		seen                     []modeltest.Request
	}{
		{"tags", "GET", "/api/tags", "", 200, `"name":"tiny:latest","remote_host"`, nil},
		{"chat", "POST", "/api/chat", `{"model":"tiny",` + messages + `}`, 200, `"content":"HELLO"`, draft},
		{"judge", "POST", "/api/chat", `{"model":"tiny","format":` + verdict + `,` + messages + `}`,
			200, `"done":true`, judge},
		{"judge on /v1", "POST", "/v1/chat/completions",
			`{"model":"tiny:latest","response_format":{"json_schema":{"schema":` + verdict + `}},` + messages + `}`,
			200, `"finish_reason":"stop"`, judge},
		{"another model", "POST", "/api/chat", `{"model":"big",` + messages + `}`, 404, "not found", draft},
		{"no JSON", "POST", "/api/chat", "hello", 400, `"error"`, nil},
		{"another route", "GET", "/", "", 404, `"error"`, nil},
	} {
		t.Run(tt.name, func(t *testing.T) {
			server := &modeltest.Server{Model: "tiny", Remote: true, Answer: func(r modeltest.Request) string {
				return strings.ToUpper(r.Prompt)
			}}
			w := httptest.NewRecorder()
			server.ServeHTTP(w, httptest.NewRequest(tt.method, tt.path, strings.NewReader(tt.body)))
			if w.Code != tt.status || !strings.Contains(w.Body.String(), tt.want) {
				t.Errorf("got %d %s, want %d with %s", w.Code, w.Body, tt.status, tt.want)
			}
			if got := server.Requests(); !reflect.DeepEqual(got, tt.seen) {
				t.Errorf("saw %+v, want %+v", got, tt.seen)
			}
		})
	}
}
