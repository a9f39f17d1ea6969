package oauthtest_test

import (
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/writ-engine/writ/internal/testkit/oauthtest"
)

// The example of RFC 7636.
const (
	verifier  = "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk"
	challenge = "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM"
)

func TestServerChecksEachField(t *testing.T) {
	for _, tt := range []struct{ authorize, token, want string }{
		{"", "", `"refresh_token"`},
		{"client_id=other&", "", "unknown client_id"},
		{"redirect_uri=https://app.example&", "", "unknown client_id or redirect_uri"},
		{"code_challenge_method=plain&", "", "invalid_request"},
		{"scope=calendar&", "", "invalid_scope"},
		{"", "client_secret=other&", "invalid_client"},
		{"", "redirect_uri=http://127.0.0.1:2&", "invalid_grant"},
		{"", "code_verifier=" + challenge + "&", "invalid_grant"},
	} {
		const both = "client_id=writ&redirect_uri=http://127.0.0.1:1&"
		server := &oauthtest.Server{ClientID: "writ", ClientSecret: "pw", Scopes: []string{"mail"}}
		w := httptest.NewRecorder()
		server.ServeHTTP(w, httptest.NewRequest("GET", "/authorize?"+tt.authorize+both+
			"response_type=code&scope=mail&code_challenge_method=S256&code_challenge="+challenge, nil))
		got := w.Body.String() + w.Header().Get("Location")
		if back, err := url.Parse(got); err == nil && back.Query().Has("code") {
			r := httptest.NewRequest("POST", "/token", strings.NewReader(tt.token+both+
				"grant_type=authorization_code&client_secret=pw&code_verifier="+verifier+"&"+back.RawQuery))
			r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
			w = httptest.NewRecorder()
			server.ServeHTTP(w, r)
			got = w.Body.String()
		}
		if !strings.Contains(got, tt.want) {
			t.Errorf("%+v: got %s", tt, got)
		}
	}
}
