package web_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/adapters/web"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
)

type (
	params  = action.HTTPRequestParams
	headers = map[string]string
)

const site = "https://api.example"

func describe(t *testing.T, p params) (engine.Effect, error) {
	t.Helper()
	return web.Kinds(new(egress.Client))[0].Adapter.Describe(t.Context(), action.New(action.HTTPRequest, p, ""))
}

func TestEffectHasEveryStringThatWouldLeave(t *testing.T) {
	const url = "https://API.example.:443/notes?q=1"
	got, err := describe(t, params{Method: "POST", URL: url, Headers: headers{"x~a": "1", "Accept": "*/*"}, Body: "hi"})
	want := engine.Effect{Writes: true, Origins: []string{site}, Texts: []engine.Text{
		{Path: "/url", Text: url},
		{Path: "/headers/Accept", Text: "Accept: */*"},
		{Path: "/headers/x~0a", Text: "x~a: 1"},
		{Path: "/body", Text: "hi"},
	}, URL: &engine.URL{Origin: site, Path: "/notes", Query: map[string][]string{"q": {"1"}}, Ambiguous: []string{}}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
}

func TestOnlyAPlainGetOrHeadIsARead(t *testing.T) {
	for _, tt := range []struct {
		params
		writes bool
	}{
		{params{Method: "GET", URL: site + "/?payment_method=card"}, false},
		{params{Method: "HEAD", URL: site}, false},
		{params{Method: "GET", URL: site, Body: "{}"}, true},
		{params{Method: "HEAD", URL: site, Body: " "}, true},
		{params{Method: "GET", URL: site + "/?a=1&%5Fmethod=DELETE"}, true},
		{params{Method: "OPTIONS", URL: site}, true},
		{params{Method: "DELETE", URL: site}, true},
	} {
		if effect, err := describe(t, tt.params); err != nil || effect.Writes != tt.writes {
			t.Errorf("%+v: writes = %v, %v", tt.params, effect.Writes, err)
		}
	}
}

func TestOddOriginsAreLeftToPolicy(t *testing.T) {
	for url, want := range map[string]string{
		"https://me:pw@api.example/": "https://@api.example",
		"ftp://api.example/":         "ftp://api.example",
		"file:///notes.txt":          "file://",
	} {
		effect, err := describe(t, params{Method: "GET", URL: url})
		if err != nil || !reflect.DeepEqual(effect.Origins, []string{want}) {
			t.Errorf("%s: got %q, %v; want %q", url, effect.Origins, err, want)
		}
	}
}

func TestRequestThatCouldBecomeAnotherIsInvalid(t *testing.T) {
	check := func(p params, want string) {
		t.Helper()
		if _, err := describe(t, p); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", p, err, want)
		}
	}
	for name := range strings.FieldsSeq(`Host content-length Transfer-Encoding CONNECTION Upgrade Proxy-Authorization
		Expect X-Original-URL X-HTTP-Method-Override X_Http_Method_Override X-HTTP-Method X-Method-Override`) {
		check(params{Method: "GET", URL: site, Headers: headers{name: "x"}}, "where or how")
	}
	check(params{Method: "GET", URL: site, Headers: headers{"Host ": "x"}}, "not a valid header name")
	check(params{Method: "GET", URL: site, Headers: headers{"": "x"}}, "not a valid header name")
	check(params{Method: "GET", URL: site, Headers: headers{"A": "x\r\nHost: y"}}, "line break")
	check(params{Method: "GET", URL: site, Headers: headers{"Accept": "a", "accept": "b"}}, "repeated")
	check(params{Method: "CONNECT", URL: site}, "never sent")
	check(params{Method: "TRACE", URL: site}, "never sent")
	check(params{Method: "GET", URL: "api.example/notes"}, "no scheme")
	check(params{Method: "GET", URL: site + "/\n"}, "not a URL")
}
