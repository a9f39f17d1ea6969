package search_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/adapters/search"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

// A rig is the real engine and a server on loopback whose next answer a test can set.
type rig struct {
	t     *testing.T
	agent *engine.Agent

	mu     sync.Mutex
	status int
	body   string
	seen   []string // the path, format and query of each request
}

func newRig(t *testing.T, path string) *rig {
	r := &rig{t: t}
	server := httptest.NewServer(r)
	t.Cleanup(server.Close)
	keyring := new(egress.Keyring)
	keyring.Hold("mail", "correct horse battery")
	kinds, err := search.Kinds(search.Config{URL: server.URL + path}, &egress.Client{Keyring: keyring})
	enginetest.Must(t, err)
	r.agent = enginetest.New(t, enginetest.Options{
		Kinds: kinds, Keyring: keyring,
		Settings: fmt.Sprintf("agents: {default: {kinds: [web.search], origins: [%q]}}", server.URL),
	}).Engine.Agent("default", engine.Approve)
	return r
}

func (r *rig) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.seen = append(r.seen, req.URL.Path+" "+req.URL.Query().Get("format")+" "+req.URL.Query().Get("q"))
	w.Header().Set("Location", "/elsewhere")
	w.WriteHeader(r.status)
	_, _ = io.WriteString(w, r.body)
}

// search returns the decision and the requests that it caused.
func (r *rig) search(query string, status int, body string) (action.Decision, []string) {
	r.mu.Lock()
	r.status, r.body, r.seen = status, body, nil
	r.mu.Unlock()
	d := r.agent.Submit(r.t.Context(), action.New(action.WebSearch, action.WebSearchParams{Query: query}, ""))
	r.mu.Lock()
	defer r.mu.Unlock()
	return d, r.seen
}

const noHits = `{"results":[],"unresponsive_engines":[]}`

func TestURLMayHaveAPrefixOrEndInSearch(t *testing.T) {
	for path, want := range map[string]string{"": "/search", "/search/": "/search", "/searx/": "/searx/search"} {
		d, seen := newRig(t, path).search("cafe", 200, noHits)
		if string(d.Result) != `{"results":[]}` || !slices.Equal(seen, []string{want + " json cafe"}) {
			t.Errorf("%q: sent %q, got %+v", path, seen, d)
		}
	}
	for _, url := range []string{"", "localhost:8888", "http://", "http://me:pw@s.example", "http://s.example/?q="} {
		_, err := search.Kinds(search.Config{URL: url}, new(egress.Client))
		if !strings.HasPrefix(fmt.Sprint(err), "search.url: ") {
			t.Errorf("%q: got %v", url, err)
		}
	}
}

func TestNoWordActsAsACommand(t *testing.T) {
	r := newRig(t, "")
	for query, want := range map[string]string{
		"!!g cafe :fr hours <3 ?images !! !wp":       "cafe hours",
		"a\u00a0!!g\u3000b\x1c!wp\u0085:de\u2028c\n": "a b c",
		"Yahoo! site:a.example 1<2 why? &format=csv": "Yahoo! site:a.example 1<2 why? &format=csv",
		strings.Repeat("é", 300):                     strings.Repeat("é", 300),
	} {
		if d, seen := r.search(query, 200, noHits); !slices.Equal(seen, []string{"/search json " + want}) {
			t.Errorf("%q: sent %q, got %+v", query, seen, d)
		}
	}
}

func TestForbiddenQueryIsNotSent(t *testing.T) {
	r := newRig(t, "")
	for query, rule := range map[string]string{
		"":                          action.RuleInvalid,
		" !!g :fr ":                 action.RuleInvalid,
		strings.Repeat("a", 301):    action.RuleInvalid,
		"correct horse battery":     "patterns.held_credential",
		"correct !x horse\tbattery": action.RuleInvalid,

		"aws secret key !x " + strings.Repeat("a1", 20): "patterns.credential",
		"x\x1csk-" + strings.Repeat("a1", 20):           "patterns.credential",
	} {
		if d, seen := r.search(query, 200, noHits); !d.Because(rule) || seen != nil {
			t.Errorf("%q: sent %q, got %+v", query, seen, d)
		}
	}
}

func TestHitsAreFewAndShort(t *testing.T) {
	long := strings.Repeat("é", 600)
	body := `{"unresponsive_engines":[["slow","timeout"]],"results":[{"title":"no page"},{"url":"javascript:x"},` +
		`{"url":"https://a.example/` + long + `"},{"url":"https://a.example","title":7},` +
		`{"url":"http://b.example","title":" Two\nlines ","content":null}` +
		strings.Repeat(`,{"url":"https://c.example","title":"`+long+`","content":"`+long+`","score":1}`, 9) + `]}`
	d, _ := newRig(t, "").search("cafe", 200, body)
	var got action.WebSearchResult
	enginetest.Must(t, json.Unmarshal(d.Result, &got))
	cut := action.WebSearchHit{URL: "https://c.example", Title: long[:2*200], Content: long[:2*500]}
	want := []action.WebSearchHit{{URL: "http://b.example", Title: "Two lines"}, cut, cut, cut, cut}
	if !slices.Equal(got.Results, want) {
		t.Errorf("got %+v", got)
	}
}

func TestFailureIsNeverAnEmptyResult(t *testing.T) {
	r := newRig(t, "")
	for _, tt := range []struct {
		status     int
		body, want string
		permanent  bool
	}{
		{403, "", "add json to search.formats", true},
		{302, "", "a redirect is not followed", true},
		{429, "", "limiter", false},
		{500, noHits, "status 500", false},
		{200, "<html>", "not SearXNG's JSON", false},
		{200, "{}", "not SearXNG's JSON", false},
		{200, `{"results":[],"unresponsive_engines":[["slow","timeout"]]}`, "1 of its engines did not answer", false},
	} {
		d, seen := r.search("cafe", tt.status, tt.body)
		if d.Outcome != action.Failed || d.Permanent != tt.permanent || !strings.Contains(d.Error, tt.want) ||
			d.Result != nil || len(seen) != 1 {
			t.Errorf("%+v: sent %q, got %+v", tt, seen, d)
		}
	}
}

func TestNoHitBesideASuspendedEngineIsAResultThatNamesIt(t *testing.T) {
	d, _ := newRig(t, "").search("cafe", 200,
		`{"results":[],"unresponsive_engines":[["brave","Suspended: too many requests"],["qwant","Ausgesetzt: CAPTCHA"]]}`)
	if d.Outcome != action.Done || string(d.Result) != `{"results":[],"suspended":["brave","qwant"]}` {
		t.Errorf("got %+v", d)
	}
}

func TestEffect(t *testing.T) {
	kinds, err := search.Kinds(search.Config{URL: "HTTPS://Search.Example:443/"}, new(egress.Client))
	enginetest.Must(t, err)
	params := action.WebSearchParams{Query: "cafe hours", Thread: "17"}
	got, err := kinds[0].Adapter.Describe(t.Context(), action.New(action.WebSearch, params, ""))
	want := engine.Effect{
		Origins: []string{"https://search.example"}, Texts: []engine.Text{{Path: "/query", Text: "cafe hours"}},
		Subjects: map[string]string{"thread": "thread:17"},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	if _, err := kinds[0].Adapter.Execute(t.Context(), engine.Permit{}); !errors.Is(err, engine.ErrRefused) {
		t.Errorf("without a permit: %v", err)
	}
}
