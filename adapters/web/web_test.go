package web_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/adapters/web"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

const secret = "correct-horse-battery-9z7q"

// A rig is the real engine, with a grant and a credential for one server on loopback.
type rig struct {
	*httptest.Server
	agent    *engine.Agent
	requests atomic.Int32
}

func newRig(t *testing.T, handler http.HandlerFunc) *rig {
	t.Helper()
	r := new(rig)
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		r.requests.Add(1)
		handler(w, req)
	}))
	t.Cleanup(r.Close)
	ring, err := egress.NewKeyring(egress.Credential{Origin: r.URL, Header: "X-Key", Prefix: "key ", Secret: secret})
	if err != nil {
		t.Fatal(err)
	}
	r.agent = enginetest.New(t, enginetest.Options{
		Kinds:   web.Kinds(&egress.Client{Keyring: ring}),
		Keyring: ring,
		Settings: fmt.Sprintf(
			"{autonomy: {must_earn: false}, agents: {default: {kinds: [http.request], origins: [%q]}}}", r.URL),
	}).Engine.Agent("default", engine.Auto)
	return r
}

func (r *rig) submit(t *testing.T, p any, key string) action.Decision {
	return r.agent.Submit(t.Context(), action.New(action.HTTPRequest, p, key))
}

func TestAnyAnswerIsAResult(t *testing.T) {
	r := newRig(t, func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		w.Header()["Vary"] = []string{"a", "b"}
		w.WriteHeader(http.StatusInternalServerError)
		_, _ = fmt.Fprintln(w, req.Method, req.RequestURI, req.Header.Get("X-Tag"), string(body),
			req.Header.Get("X-Key") == "key "+secret)
	})
	d := r.submit(t, params{Method: "PUT", URL: r.URL + "/notes?n=1", Headers: headers{"x-tag": "red"}, Body: "hi"}, "")
	var got action.HTTPRequestResult
	if err := json.Unmarshal(d.Result, &got); err != nil || d.Outcome != action.Done {
		t.Fatalf("got %+v", d)
	}
	const echo = "PUT /notes?n=1 red hi true\n"
	if got.Status != 500 || got.Headers["Vary"] != "a, b" || got.Body != echo || got.Truncated {
		t.Errorf("got %+v", got)
	}
}

func TestAWriteThatIsTurnedAwayCanBeTriedAgainUnderItsKey(t *testing.T) {
	var status atomic.Int32
	r := newRig(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "30")
		w.WriteHeader(int(status.Load()))
	})
	for _, c := range []struct {
		method string
		status int32
		want   action.Outcome
	}{
		{"POST", 429, action.Failed}, {"POST", 408, action.Failed}, {"POST", 503, action.Done}, {"GET", 429, action.Done},
	} {
		status.Store(c.status)
		d := r.submit(t, params{Method: c.method, URL: r.URL}, c.method)
		if d.Outcome != c.want || d.Repeat || d.Deferred() != strings.Contains(d.Error, `Retry-After "30"`) {
			t.Errorf("%+v: got %+v", c, d)
		}
	}
	if n := r.requests.Load(); n != 4 {
		t.Errorf("the server got %d requests", n)
	}
}

func TestAnAnswerIsReadInItsCharset(t *testing.T) {
	r := newRig(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; charset=ISO-8859-1")
		_, _ = w.Write([]byte("caf\xe9"))
	})
	if d := r.submit(t, params{Method: "GET", URL: r.URL}, ""); !strings.Contains(string(d.Result), `"body":"café"`) {
		t.Errorf("got %s", d.Result)
	}
}

func TestLongAnswerIsTruncated(t *testing.T) {
	line := "An ordinary line of the answer.\n"
	r := newRig(t, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, strings.Repeat(line, 1<<20/len(line)+1))
	})
	d := r.submit(t, params{Method: "GET", URL: r.URL}, "")
	var got action.HTTPRequestResult
	if err := json.Unmarshal(d.Result, &got); err != nil || !got.Truncated || len(got.Body) != 1<<20 {
		t.Errorf("got %d bytes, truncated %v, outcome %q: %s %v", len(got.Body), got.Truncated, d.Outcome, d.Error, err)
	}
}

func TestDeniedRequestIsNotSent(t *testing.T) {
	r := newRig(t, func(http.ResponseWriter, *http.Request) {})
	host := strings.TrimPrefix(r.URL, "http://")
	for _, tt := range []struct {
		params any
		family string
	}{
		{params{Method: "delete", URL: r.URL}, action.RuleInvalid},
		{params{Method: "GET\n", URL: r.URL}, action.RuleInvalid},
		{params{Method: "TRACE", URL: r.URL}, action.RuleInvalid},
		{params{Method: "POST", URL: r.URL, BodyDigest: "00", BodySize: 1}, action.RuleInvalid},
		{headers{"url": r.URL}, action.RuleInvalid},
		{headers{"method": "GET"}, action.RuleInvalid},
		{headers{"method": "GET", "Method": "DELETE", "url": r.URL}, action.RuleInvalid},
		{params{Method: "GET", URL: "http://me:pw@" + host}, "domains."},
		{params{Method: "GET", URL: "ftp://" + host}, "domains."},
		{params{Method: "GET", URL: "https://" + host}, "domains."},
		{params{Method: "GET", URL: r.URL + "/?q=" + secret}, "patterns."},
		{params{Method: "GET", URL: r.URL, Headers: headers{"X-Tag": secret}}, "patterns."},
		{params{Method: "GET", URL: r.URL, Headers: headers{secret: "1"}}, action.RuleInvalid},
	} {
		d := r.submit(t, tt.params, "")
		if d.Verdict != action.Deny || !strings.HasPrefix(d.Reasons[0].Rule, tt.family) || r.requests.Load() != 0 {
			t.Errorf("%+v: got %+v after %d requests, want a denial by %s", tt.params, d, r.requests.Load(), tt.family)
		}
	}
}

func TestWriteIsFailedOnlyWhenNothingWasSent(t *testing.T) {
	r := newRig(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	write := params{Method: "POST", URL: r.URL, Headers: headers{"Idempotency-Key": "17"}, Body: "hi"}
	for range 2 {
		if d := r.submit(t, write, "note-17"); d.Outcome != action.Unknown || r.requests.Load() != 1 {
			t.Errorf("the server hung up: got %+v after %d requests", d, r.requests.Load())
		}
	}
	r.Close()
	if d := r.submit(t, write, "note-18"); d.Outcome != action.Failed || d.Permanent {
		t.Errorf("the server is down: got %+v", d)
	}
}
