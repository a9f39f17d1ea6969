package console

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/operator/identity"
)

const (
	oidcPath    = "/signin/oidc"
	viaOIDC     = "oidc"         // in the record, for an act of a person whom the provider verified
	oidcLife    = 12 * time.Hour // the provider is not asked again within it
	attemptLife = 10 * time.Minute
)

func (c *console) attemptCookie() string { return c.cookieName() + "_oidc" }

// oidcLink is absolute, so that the attempt's cookie is set for the host to which the provider sends the browser back.
func (c *console) oidcLink() string {
	if !c.HasOIDC() {
		return ""
	}
	return c.ConsoleURL() + oidcPath
}

func (c *console) provider(ctx context.Context) (*identity.Provider, error) {
	if !c.HasOIDC() {
		return nil, refusal{http.StatusNotFound, "This console has no identity provider. Sign in with a link."}
	}
	registration, err := c.Identity()
	if err != nil {
		c.Log.Error("the console's identity provider is not set up", zap.Error(err))
		return nil, refusal{http.StatusServiceUnavailable, "The identity provider is not set up. `writ doctor` says why."}
	}
	p, err := identity.Discover(ctx, registration)
	if err != nil {
		c.Log.Error("the console could not reach its identity provider", zap.Error(err))
		return nil, refusal{http.StatusBadGateway, "The identity provider cannot be used now. `writ doctor` says why."}
	}
	return p, nil
}

// beginOIDC sends the browser to the provider.
func (c *console) beginOIDC(w http.ResponseWriter, r *http.Request) {
	p, err := c.provider(r.Context())
	if err != nil {
		c.refuseSignIn(w, err)
		return
	}
	a, address := p.Begin(r.URL.Query().Has("anew"))
	c.setCookie(w, c.attemptCookie(), a.State+"."+a.Nonce+"."+a.Verifier, attemptLife)
	http.Redirect(w, r, address, http.StatusSeeOther) //nolint:gosec // the issuer names it, and the request has no say
}

// finishOIDC is the only place that makes a session for a verified person.
func (c *console) finishOIDC(w http.ResponseWriter, r *http.Request) {
	email, err := c.identify(w, r)
	if err == nil {
		_, err = c.listedRoles(r.Context(), email)
	}
	var secret string
	if err == nil {
		act := ledger.Act{By: email, Via: viaOIDC, Note: "issuer " + c.Console.OIDC.Issuer}
		_, secret, err = c.Ledger.Issue(r.Context(), ledger.Token{Kind: ledger.TokenOIDC, Name: email}, oidcLife, act)
	}
	if err != nil {
		c.refuseSignIn(w, err)
		return
	}
	cookie, key, _ := strings.Cut(secret, ".")
	c.setCookie(w, c.cookieName(), cookie, oidcLife)
	http.Redirect(w, r, withKey(c.rememberedPage(r), key), http.StatusSeeOther) //nolint:gosec // see ownPage
}

// identify spends the browser's attempt, and returns the address that the provider vouches for.
func (c *console) identify(w http.ResponseWriter, r *http.Request) (email string, err error) {
	var parts []string
	if cookie, err := r.Cookie(c.attemptCookie()); err == nil {
		parts = strings.Split(cookie.Value, ".")
	}
	query := r.URL.Query()
	if len(parts) != 3 || parts[0] == "" || subtle.ConstantTimeCompare([]byte(parts[0]), []byte(query.Get("state"))) != 1 {
		return "", refusal{http.StatusBadRequest,
			"That sign-in was not begun in this browser, is over already, or took more than 10 minutes. Begin again."}
	}
	c.setCookie(w, c.attemptCookie(), "", -time.Second)
	if query.Has("error") {
		return "", refusal{http.StatusForbidden, fmt.Sprintf("The identity provider did not sign you in. It says: %.200q.",
			strings.TrimSpace(query.Get("error")+" "+query.Get("error_description")))}
	}
	p, err := c.provider(r.Context())
	if err != nil {
		return "", err
	}
	attempt := identity.Attempt{State: parts[0], Nonce: parts[1], Verifier: parts[2]}
	if email, err = p.Finish(r.Context(), attempt, query.Get("code")); errors.Is(err, identity.ErrUnverified) {
		return "", refusal{http.StatusForbidden, sentence(err.Error()) + " Verify it there, and sign in again."}
	} else if err != nil {
		c.Log.Warn("a sign-in to the console failed", zap.Error(err))
		return "", refusal{http.StatusBadGateway, sentence(err.Error()) + " If it happens again, run `writ doctor`."}
	}
	return email, nil
}

// refuseSignIn says why, and offers to begin again.
func (c *console) refuseSignIn(w http.ResponseWriter, err error) {
	r, refused := errors.AsType[refusal](err)
	if !refused {
		c.Log.Error("the console could not check a sign-in", zap.Error(err))
		r = refusal{http.StatusServiceUnavailable, "Your sign-in cannot be checked now. The server's log says why."}
	}
	body := c.signInPage()
	body.Anew = r.status == http.StatusForbidden
	c.render(w, r.status, frame{page: page{Template: "signin", Title: "Sign in", Problem: r.message, Body: body}})
}
