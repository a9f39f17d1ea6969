package console

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"golang.org/x/oauth2"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/operator/identity"
)

const (
	ana, bo, auditor = "ana@example.com", "bo@example.com", "auditor@example.com"

	people = `
people:
  ana@example.com: {roles: [finance]}
  bo@example.com: {roles: [finance]}
  kim@example.com: {}
  auditor@example.com: {roles: [viewer]}
`
	quorumRule = `
hold contains {"rule": "mine.two", "message": "it is large", "approvers": {"count": 2, "role": "finance"}} if {
	contains(input.action.params.body, "large")
}
`
)

// A team is a rig with people, and an identity provider that can be made to misbehave as no real one will.
type team struct {
	*rig
	provider *httptest.Server
	key      *ecdsa.PrivateKey
	grants   sync.Map // by code
}

// A grant is what the provider will sign for a code.
type grant struct {
	Issuer    string `json:"iss"`
	Audience  string `json:"aud"`
	Subject   string `json:"sub"`
	Expires   int64  `json:"exp"`
	Nonce     string `json:"nonce"`
	Email     string `json:"email"`
	Verified  any    `json:"email_verified,omitempty"`
	challenge string
	key       *ecdsa.PrivateKey
}

func newKey(t *testing.T) *ecdsa.PrivateKey {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	return key
}

func newTeam(t *testing.T) *team {
	t.Parallel()
	m, mux := &team{key: newKey(t)}, http.NewServeMux()
	keys := &oidctest.Server{
		PublicKeys: []oidctest.PublicKey{{PublicKey: m.key.Public(), KeyID: "one", Algorithm: oidc.ES256}},
		Algorithms: []string{oidc.ES256},
	}
	mux.Handle("/", keys)
	mux.HandleFunc("/token", m.token)
	m.provider = httptest.NewServer(mux)
	t.Cleanup(m.provider.Close)
	keys.SetIssuer(m.provider.URL)
	m.rig = newRigWith(t, fmt.Sprintf("console: {oidc: {issuer: %q, client_id: writ, client_secret_file: secrets/oidc}}\n",
		m.provider.URL), people, quorumRule)
	return m
}

func (m *team) token(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	stored, _ := m.grants.LoadAndDelete(r.FormValue("code"))
	g, found := stored.(grant)
	if !found || g.challenge != oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) {
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprint(w, `{"error": "invalid_grant"}`)
		return
	}
	claims, _ := json.Marshal(g)
	fmt.Fprintf(w, `{"access_token": "a", "token_type": "Bearer", "id_token": %q}`,
		oidctest.SignIDToken(g.key, "one", oidc.ES256, string(claims)))
}

// comeBack begins a sign-in, and returns from the provider with what change has made of its grant and its answer.
func (m *team) comeBack(email string, change func(*grant, url.Values)) reply {
	c := m.stranger()
	begun := c.get(oidcPath).want(http.StatusSeeOther)
	c.header.Set("Cookie", begun.cookie().Name+"="+begun.cookie().Value)
	to, err := url.Parse(begun.header.Get("Location"))
	must(m.t, err)
	asked, code := to.Query(), rand.Text()
	g := grant{
		Issuer: m.provider.URL, Audience: "writ", Subject: "1", Expires: time.Now().Add(time.Hour).Unix(),
		Nonce: asked.Get("nonce"), Email: email, Verified: true, challenge: asked.Get("code_challenge"), key: m.key,
	}
	answer := url.Values{"code": {code}, "state": {asked.Get("state")}}
	change(&g, answer)
	m.grants.Store(code, g)
	return c.get(identity.CallbackPath + "?" + answer.Encode())
}

func (m *team) verified(email string) *client {
	got, c := m.comeBack(email, func(*grant, url.Values) {}).want(http.StatusSeeOther), m.stranger()
	for _, cookie := range (&http.Response{Header: got.header}).Cookies() {
		c.header.Set("Cookie", cookie.Name+"="+cookie.Value) // the last is the session's
	}
	_, c.csrf, _ = strings.Cut(got.header.Get("Location"), "key=")
	return c
}

func TestEachFailedSignInSaysWhyAndMakesNoSession(t *testing.T) {
	m := newTeam(t)
	defer m.unchanged()()
	m.stranger().get("/").want(http.StatusUnauthorized, "Sign in with your account", "writ token link")
	m.stranger().get(identity.CallbackPath+"?code=a&state=").want(http.StatusBadRequest, "not begun in this browser")
	for _, c := range []struct {
		status int
		says   string
		change func(*grant, url.Values)
	}{
		{400, "not begun in this browser", func(_ *grant, v url.Values) { v.Set("state", "another") }},
		{403, `It says: "access_denied <b>"`, func(_ *grant, v url.Values) { v.Set("error", "access_denied <b>") }},
		{502, "used already, or has expired", func(_ *grant, v url.Values) { v.Set("code", "another") }},
		{502, "used already, or has expired", func(g *grant, _ url.Values) { g.challenge = "another browser's" }},
		{502, "for another sign-in", func(g *grant, _ url.Values) { g.Nonce = "another" }},
		{502, "expected audience", func(g *grant, _ url.Values) { g.Audience = "another" }},
		{502, "different provider", func(g *grant, _ url.Values) { g.Issuer += "/another" }},
		{502, "expired", func(g *grant, _ url.Values) { g.Expires = 1 }},
		{502, "signature", func(g *grant, _ url.Values) { g.key = newKey(t) }},
		{403, "no verified e-mail", func(g *grant, _ url.Values) { g.Verified = "false" }},
		{403, "no verified e-mail", func(g *grant, _ url.Values) { g.Verified = nil }},
		{403, "no verified e-mail", func(g *grant, _ url.Values) { g.Email = "\u212aim@example.com" }},
		{403, `"eve@example.com" is not listed`, func(g *grant, _ url.Values) { g.Email = "eve@example.com" }},
	} {
		m.comeBack(ana, c.change).want(c.status, c.says, "Sign in with").lacks("<b>", "the-client-secret", "data-key")
	}
	m.provider.Close()
	m.stranger().get(oidcPath).want(http.StatusBadGateway, "cannot be used now", "writ doctor")
}

func TestOnlyVerifiedPeopleInTheRoleMakeAQuorum(t *testing.T) {
	m := newTeam(t)
	id, first := m.hold("a large one"), m.verified("Ana@Example.com")
	page, approve, link, kim := "/holds/"+id, "/holds/"+id+"/approve", m.signIn(bo), m.verified("kim@example.com")
	first.get("/").want(http.StatusOK, "2 people with the role finance. Nobody has approved it yet.", ana+" (finance)").
		lacks("disabled", "for 1 hour")
	first.post(approve).want(http.StatusSeeOther)

	unchanged := m.unchanged()
	first.post(approve).want(http.StatusSeeOther)
	first.get(page).want(http.StatusOK, "Approved so far by "+ana, "You have approved it")
	first.post(approve, "remember", "yes").want(http.StatusConflict, "Nothing was approved")
	link.post(approve).want(http.StatusForbidden, "does not count", "You signed in with a link")
	kim.post(approve).want(http.StatusForbidden, "does not count", "Your approval would not count")
	unchanged()
	m.submit(engine.Approve, "a large one")
	m.wantPosted()

	m.verified(bo).post(approve).want(http.StatusSeeOther)
	m.submit(engine.Approve, "a large one")
	m.wantPosted("a large one")
	link.get("/record/"+id).want(http.StatusOK, ana+", "+bo+" approved it", "through the identity provider")
}

func TestAnEditLeadsToItsNewHoldAndTheRecordSaysWhoWasVerified(t *testing.T) {
	m := newTeam(t)
	id, c := m.hold("a large one"), m.verified(ana)
	c.post("/holds/" + id + "/approve")
	next := c.post("/holds/"+id+"/edit", "/body", "a less large one").want(http.StatusSeeOther).header.Get("Location")
	c.do(http.MethodGet, next, "").want(http.StatusOK, "a less large one", "Nobody has approved it yet")
	again := m.summary().Waiting[0].ID
	c.get("/holds/"+id).want(http.StatusOK, "waits for its own approvals, as hold "+again).lacks("It is carried out")
	c.post("/holds/" + again + "/reject").want(http.StatusSeeOther)
	m.submit(engine.Approve, "a large one")
	m.wantPosted()

	c.post("/stop").want(http.StatusSeeOther)
	stop, _, err := m.Ledger.CurrentStop(t.Context())
	must(t, err)
	edit, rejection := m.wantState(id, "approved").Review, m.wantState(again, "rejected").Review
	if want := (ledger.Act{By: ana, Via: "oidc"}); edit.Act != want || rejection.Act != want || stop.Via != want.Via {
		t.Errorf("the record has %+v, %+v and %+v", edit, rejection, stop)
	}
}

func TestAViewerReadsEveryPageAndChangesNothing(t *testing.T) {
	m := newTeam(t)
	id := m.hold("a refund")
	m.submit(engine.Guarded, "lost")
	m.submit(engine.Guarded, "rollback")
	viewers := []*client{m.verified(auditor), m.signIn(auditor)}
	unchanged := m.unchanged()
	for _, c := range viewers {
		for _, path := range []string{"/", "/holds/" + id, "/agents", "/unknown", "/mail", "/record/" + id} {
			page := c.get(path).want(http.StatusOK, "who can only read").lacks("<textarea", `name="note"`)
			if buttons := page.find(`<button[^>]*>([^<]*)`); !slices.Equal(buttons, []string{"Sign out"}) {
				t.Errorf("%s has the buttons %q", path, buttons)
			}
		}
		c.get("/agents").want(http.StatusOK, "a deploy was rolled back")
		for pattern := range routes {
			if path, changes := strings.CutPrefix(pattern, "POST "); changes && path != "/signout" {
				c.post(strings.ReplaceAll(path, "{id}", id)).want(http.StatusForbidden, "can only read")
			}
		}
	}
	unchanged()
	viewers[0].post("/signout").want(http.StatusSeeOther)
	viewers[0].get("/").want(http.StatusUnauthorized)
}

func TestAPersonWhoIsTakenOutOfTheSettingsIsOutAtOnce(t *testing.T) {
	m := newTeam(t)
	id, c := m.hold("a refund"), m.verified(ana)
	c.get("/").want(http.StatusOK, "a refund")
	const settings = "policies/settings/data.yaml"
	text, err := fs.ReadFile(os.DirFS(m.dir), settings)
	must(t, err)
	m.write(settings, strings.ReplaceAll(string(text), ana, "another@example.com"))
	c.get("/").want(http.StatusForbidden, "is not listed").lacks("a refund")
	c.post("/holds/" + id + "/approve").want(http.StatusForbidden)
	m.wantState(id, "pending")
}
