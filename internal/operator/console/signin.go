package console

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/config"
	"github.com/writ-engine/writ/internal/lazyregexp"
)

// A signInPage has the code of a valid link, or else the command that makes one.
type signInPage struct {
	Code, Command string
	Retry         bool // the browser may have the key in its storage, and should ask again with that

	OIDC string // the address that begins a sign-in through the identity provider, if there is one
	Anew bool   // the account that the provider knows was refused
}

func (c *console) signInPage() signInPage {
	p := signInPage{Command: "writ token link", OIDC: c.oidcLink()}
	if url := c.ConsoleURL(); url != "http://"+config.DefaultListen { // several servers may share the ledger
		p.Command += " --url " + url
	}
	return p
}

// signIn spends a link, and takes its code out of the address bar. Under TLS that takes a button, since such a link
// may travel through a chat, which fetches it for a preview.
func (c *console) signIn(w http.ResponseWriter, r *http.Request) {
	code, key, err := r.URL.Query().Get("code"), r.URL.Query().Get("key"), ledger.ErrNotFound
	problem := "That link was used already, has expired, or is not from this project."
	switch {
	case code == "" || r.Method == http.MethodHead: // a link checker's HEAD spends nothing
		problem = ""
	case c.Secure && r.Method == http.MethodGet:
		if _, err = c.Ledger.Token(r.Context(), ledger.TokenLink, code); err == nil {
			c.render(w, http.StatusOK, frame{page: page{Template: "signin", Title: "Sign in", Body: signInPage{Code: code}}})
			return
		}
	default:
		var secret string
		if secret, err = c.Ledger.SignIn(r.Context(), code, sessionLife); err == nil {
			var cookie string
			cookie, key, _ = strings.Cut(secret, ".")
			c.setCookie(w, c.cookieName(), cookie, sessionLife)
		}
	}
	if errors.Is(err, ledger.ErrNotFound) {
		_, err = c.session(r, key) // a second click on the same link
	}
	if err != nil {
		c.turnAway(w, r, err, problem)
		return
	}
	http.Redirect(w, r, withKey(c.rememberedPage(r), key), http.StatusSeeOther) //nolint:gosec // see ownPage
}

func (v *visit) signOut() error {
	if err := v.Ledger.Revoke(v.ctx, v.session.ID, v.act()); err != nil {
		return err
	}
	v.setCookie(v.w, v.cookieName(), "", -time.Second)
	http.Redirect(v.w, v.r, "/signin", http.StatusSeeOther)
	return nil
}

// turnAway tells a stranger how to sign in, and nothing of the project.
func (c *console) turnAway(w http.ResponseWriter, r *http.Request, err error, problem string) {
	status := http.StatusUnauthorized
	switch {
	case !errors.Is(err, ledger.ErrNotFound):
		status, problem = http.StatusServiceUnavailable, "The ledger cannot be used. The server's log says why."
		if !errors.Is(err, context.Canceled) {
			c.Log.Error("the console could not check a sign-in", zap.Error(err))
		}
	case r.PostForm.Has("csrf"):
		problem = "That form is from a sign-in that has ended, so nothing was changed."
	}
	body := c.signInPage()
	body.Retry = r.Method == http.MethodGet
	p := page{Template: "signin", Title: "Sign in", Problem: problem, Body: body, Unsent: unsent(r)}
	c.render(w, status, frame{page: p})
}

// ownPage matches the pages that a sign-in may lead to. The key is sent there, and any port can set a cookie, so it
// must match nothing that a browser reads as another origin.
var ownPage = lazyregexp.New(`^/(agents|unknown|record|(holds|record)/\w+)?(\?[\w%&=.+~-]*)?$`)

func (c *console) pageCookie() string { return c.cookieName() + "_page" }

// rememberPage notes which page a stranger asked for. It takes a cookie, since the link comes from a terminal.
func (c *console) rememberPage(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	query.Del("key")
	address := (&url.URL{Path: r.URL.Path, RawQuery: query.Encode()}).String()
	if id := r.PathValue("id"); strings.HasPrefix(address, "/holds/") {
		address = "/holds/" + id
	}
	if isNavigation(r) && ownPage.MatchString(address) {
		c.setCookie(w, c.pageCookie(), address, time.Hour)
	}
}

func (c *console) rememberedPage(r *http.Request) string {
	if cookie, err := r.Cookie(c.pageCookie()); err == nil && ownPage.MatchString(cookie.Value) {
		return cookie.Value
	}
	return "/"
}

func (c *console) forgetPage(w http.ResponseWriter, r *http.Request) {
	if _, err := r.Cookie(c.pageCookie()); err == nil {
		c.setCookie(w, c.pageCookie(), "", -time.Second)
	}
}

// isNavigation is false for what a page fetches in the background.
func isNavigation(r *http.Request) bool {
	destination := r.Header.Get("Sec-Fetch-Dest")
	return destination == "" || destination == "document"
}
