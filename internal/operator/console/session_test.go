package console

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"go.uber.org/zap/zaptest"

	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/app"
)

// everyRoute yields the method and path of each route, for one hold.
func everyRoute(id string) func(func(method, path string) bool) {
	return func(yield func(method, path string) bool) {
		for pattern := range routes {
			method, path, found := strings.Cut(strings.NewReplacer("{id}", id, "{$}", "").Replace(pattern), " ")
			if !found {
				method, path = http.MethodGet, "/nowhere"
			}
			if !yield(method, path) {
				return
			}
		}
	}
}

func TestOnlyASessionOpensAPageOrChangesAnything(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	id, token, link := r.hold("private words"), r.secret(ledger.TokenAgent, "default"), r.secret(ledger.TokenLink, "first")
	signedIn := r.signIn("first")
	name, session, _ := strings.Cut(signedIn.header.Get("Cookie"), "=")
	defer r.unchanged()()
	for _, try := range []struct{ header, prefix, secret string }{
		{"Accept", "*/*", ""},
		{"Authorization", "Bearer ", token},
		{"Authorization", "Bearer ", session},
		{"Cookie", name + "=", token},
		{"Cookie", name + "=", link},
		{"Cookie", name + "=", ""},
		{"Cookie", name + "=", session}, // which a page on another port receives
		{"Cookie", "other=", signedIn.csrf},
	} {
		c := r.stranger()
		c.header.Set(try.header, try.prefix+try.secret)
		for method, path := range everyRoute(id) {
			c.do(method, withKey(path, try.secret), "csrf="+try.secret).
				want(http.StatusUnauthorized, "writ token link").lacks("private words", id, "<form", "<nav", signedIn.csrf)
		}
	}
	for _, code := range []string{token, session, "", "guess"} {
		if got := r.stranger().get(SignInPath + code).want(http.StatusUnauthorized); got.header.Get("Set-Cookie") != "" {
			t.Errorf("the code %q gave a cookie", code)
		}
	}
}

func TestEveryPostNeedsItsOwnSessionsCSRFValue(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	id, c, other := r.hold("hello"), r.signIn("first"), r.signIn("second")
	defer r.unchanged()()
	for method, path := range everyRoute(id) {
		if method == http.MethodPost {
			c.do(method, path, "").want(http.StatusUnauthorized)
			c.do(method, path, "csrf="+other.csrf).want(http.StatusUnauthorized, "nothing was changed")
			c.do(method, path+"?csrf="+c.csrf+"&key="+c.csrf, "").want(http.StatusUnauthorized)
			c.do(method, path, "csrf="+c.csrf+"&note=%zz").want(http.StatusBadRequest)
			if got := c.get(path + "?csrf=" + c.csrf); strings.HasSuffix(path, "/edit") || strings.HasSuffix(path, "/approve") {
				got.want(http.StatusOK, "hello")
			} else {
				got.want(http.StatusNotFound)
			}
		}
	}
	c.post("/holds/"+id+"/reject", "note", strings.Repeat("x", 1<<20)).want(http.StatusRequestEntityTooLarge)
	c.header.Set("Origin", r.target)
	c.post("/holds/" + id + "/approve").want(http.StatusForbidden)
}

func TestALinkSignsInOnceAlsoFromAnotherSite(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	link, c := SignInPath+r.secret(ledger.TokenLink, "first"), r.stranger()
	c.do(http.MethodHead, link, "").want(http.StatusUnauthorized)
	c.header.Set("Sec-Fetch-Site", "cross-site")
	first := c.get(link).want(http.StatusSeeOther)
	cookie := first.cookie()
	if !cookie.HttpOnly || cookie.SameSite != http.SameSiteLaxMode || cookie.Secure {
		t.Errorf("the cookie is %v", cookie)
	}
	defer r.unchanged()()
	r.stranger().get(link).want(http.StatusUnauthorized, "used already")
	c.header.Set("Cookie", cookie.Name+"="+cookie.Value)
	c.get(link).want(http.StatusUnauthorized).lacks("key=")
	c.csrf = strings.TrimPrefix(first.header.Get("Location"), "/?key=")
	c.get(link).want(http.StatusSeeOther)
	c.get("/").want(http.StatusOK, "Signed in as first")
}

func TestEachProjectHasItsOwnCookieWhichIsSecureUnderTLS(t *testing.T) {
	t.Parallel()
	names := map[string]bool{}
	for range 2 {
		r, w := newRig(t), httptest.NewRecorder()
		request := httptest.NewRequest(http.MethodPost, SignInPath+r.secret(ledger.TokenLink, "first"), nil)
		New(Config{Live: r.Live, Secure: true, Log: zaptest.NewLogger(t)}).ServeHTTP(w, request)
		cookie := reply{t: t, header: w.Header()}.cookie()
		if !cookie.Secure || !strings.HasPrefix(cookie.Name, "__Host-") || names[cookie.Name] {
			t.Errorf("the cookie is %v", cookie)
		}
		names[cookie.Name] = true
	}
}

func TestUnderTLSAPreviewSpendsNoLink(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	pages := New(Config{Live: r.Live, Secure: true, Log: zaptest.NewLogger(t)})
	ask := func(method, path string) reply {
		w := httptest.NewRecorder()
		pages.ServeHTTP(w, httptest.NewRequest(method, path, nil))
		return reply{t, method + " " + path, w.Code, w.Header(), w.Body.String()}
	}
	link := SignInPath + r.secret(ledger.TokenLink, "first")
	unchanged := r.unchanged()
	button := ask(http.MethodGet, link).want(http.StatusOK).find(`method="post" action="([^"]+)"`)[0]
	unchanged()
	ask(http.MethodPost, button).want(http.StatusSeeOther).cookie()
	ask(http.MethodPost, button).want(http.StatusUnauthorized, "used already")
	ask(http.MethodGet, link).want(http.StatusUnauthorized, "used already").lacks("<form")
}

func TestAStrangerIsToldTheCommandThatLeadsHere(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.stranger().get("/").want(http.StatusUnauthorized, "writ token link").lacks("--url")
	p := &app.Project{}
	p.Console.Listen = "127.0.0.1:9000"
	w := httptest.NewRecorder()
	New(Config{Live: &app.Live{Project: p}}).ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/", nil))
	reply{t: t, status: w.Code, body: w.Body.String()}.want(http.StatusUnauthorized, "link --url http://127.0.0.1:9000")
}

func TestASessionEndsOnSignOutOrWithTime(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	leaving, staying := r.signIn("first"), r.signIn("second")
	if cookie := leaving.post("/signout").want(http.StatusSeeOther).cookie(); cookie.MaxAge >= 0 {
		t.Errorf("the cookie stays: %v", cookie)
	}
	leaving.get("/").want(http.StatusUnauthorized)
	staying.get("/").want(http.StatusOK)
	r.ahead.Add(int64(sessionLife))
	staying.get("/").want(http.StatusUnauthorized)
}

func TestEveryAnswerHasTheStrictHeaders(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	id := r.hold("hello")
	for _, c := range []*client{r.stranger(), r.signIn("first")} {
		for method, path := range everyRoute(id) {
			got := c.do(method, path, "").lacks(" style=", "<style", "<script>", `="http`, `="//`)
			if got.header.Get("Content-Security-Policy") != contentPolicy || got.header.Get("Cache-Control") != "no-store" {
				t.Errorf("%s has the headers %v", got.request, got.header)
			}
		}
	}
	r.stranger().get("/static/console.css").want(http.StatusOK)
	r.stranger().get("/pages/frame.html").want(http.StatusUnauthorized)
}

func TestSigningInLeadsToThePageThatWasAskedForAndNowhereElse(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	signInWith := func(cookie string) string {
		c := r.stranger()
		c.header.Set("Cookie", cookie)
		return c.get(SignInPath + r.secret(ledger.TokenLink, "first")).want(http.StatusSeeOther).header.Get("Location")
	}
	cookie := r.stranger().get("/record?verdict=deny&key=old").want(http.StatusUnauthorized).cookie()
	if got := signInWith(cookie.Name + "=" + cookie.Value); !strings.HasPrefix(got, "/record?verdict=deny&key=writ_") {
		t.Errorf("it leads to %s", got)
	}
	for _, planted := range []string{"//127.0.0.1:1/", "http://127.0.0.1:1/", "/%5C127.0.0.1:1", "/signout"} {
		if got := signInWith(cookie.Name + "=" + planted); !strings.HasPrefix(got, "/?key=") {
			t.Errorf("%s leads to %s", planted, got)
		}
	}
}

func TestARefusedFormGivesBackWhatWasTyped(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	id, answered, c := r.hold("hello"), r.hold("two"), r.signIn("first")
	must(t, r.Ledger.Approve(t.Context(), answered, ledger.Act{By: "second"}))
	c.post("/holds/"+answered+"/reject", "note", "my reason").want(http.StatusConflict, "not used", "my reason")
	c.post("/unknown/none", "finding", "happened", "note", "my note").want(http.StatusNotFound, "not used", "my note")
	r.ahead.Add(int64(sessionLife))
	defer r.unchanged()()
	c.post("/holds/"+id+"/edit", "/body", "my <b>words").want(http.StatusUnauthorized, "not used", "my <b>words")
}
