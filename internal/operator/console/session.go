package console

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"html"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/lazyregexp"
	"github.com/writ-engine/writ/internal/operator/review"
)

// A session's secret has two parts, and every request needs both. One is a cookie, which browsers send to every port of
// the host, and so to any page that an agent serves there. The other is the key, which only this origin knows: it is in
// the console's own links and forms, and in the browser's local storage. It is the CSRF token as well.

const sessionLife = 7 * 24 * time.Hour

// A visit is one request of a person who is signed in.
type visit struct {
	*console
	ctx     context.Context
	w       http.ResponseWriter
	r       *http.Request
	session ledger.Token
	key     string
	person
}

// signedIn is the only way to a visit. It looks the session up each time, so a revocation holds at once.
func (c *console) signedIn(handle func(*visit) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		key, unread := requestKey(r)
		if unread != nil {
			problem := page{Template: "problem", Title: http.StatusText(unread.status), Problem: unread.message}
			c.render(w, unread.status, frame{page: problem})
			return
		}
		session, err := c.session(r, key)
		if err != nil {
			c.rememberPage(w, r)
			c.turnAway(w, r, err, "")
			return
		}
		who, err := c.person(r.Context(), session)
		if err != nil {
			c.refuseSignIn(w, err)
			return
		}
		c.forgetPage(w, r)
		v := &visit{c, r.Context(), w, r, session, key, who}
		if err = v.permitted(); err == nil {
			err = handle(v)
		}
		if err != nil {
			v.fail(err)
		}
	})
}

func (c *console) session(r *http.Request, key string) (ledger.Token, error) {
	cookie, err := r.Cookie(c.cookieName())
	if err != nil || key == "" {
		return ledger.Token{}, ledger.ErrNotFound
	}
	secret := cookie.Value + "." + key
	session, err := c.Ledger.Token(r.Context(), ledger.TokenSession, secret)
	if errors.Is(err, ledger.ErrNotFound) && c.HasOIDC() {
		return c.Ledger.Token(r.Context(), ledger.TokenOIDC, secret)
	}
	return session, err
}

// requestKey takes the key from the address, or for a change from the form.
func requestKey(r *http.Request) (string, *refusal) {
	if r.Method == http.MethodGet || r.Method == http.MethodHead {
		return r.URL.Query().Get("key"), nil
	}
	err := r.ParseForm()
	if err == nil { // an edit is multipart, since percent-encoding could make a large text too large
		err = r.ParseMultipartForm(2 << 20) //nolint:gosec // package server limits the body
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return "", &refusal{http.StatusRequestEntityTooLarge, "The form is larger than 1 MiB, so nothing was changed."}
	} else if err != nil && !errors.Is(err, http.ErrNotMultipart) {
		return "", &refusal{http.StatusBadRequest, "The form could not be read, so nothing was changed."}
	}
	return r.PostForm.Get("csrf"), nil
}

// withKey adds the key to an address on the console.
func withKey(address, key string) string {
	address, fragment, hasFragment := strings.Cut(address, "#")
	if strings.Contains(address, "?") {
		address += "&key=" + key
	} else {
		address += "?key=" + key
	}
	if hasFragment {
		return address + "#" + fragment
	}
	return address
}

// Others' text cannot match, since its brackets and quotes are escaped.
var ownLink = lazyregexp.New(`<a [^>]*href="/[^"]*`)

// keyLinks adds the key to each link in a page.
func keyLinks(page, key string) string {
	if key == "" {
		return page
	}
	return ownLink.ReplaceAllStringFunc(page, func(link string) string {
		start, address, _ := strings.Cut(link, `href="`)
		return start + `href="` + html.EscapeString(withKey(html.UnescapeString(address), key))
	})
}

// act is what the record says of a change made in this visit.
func (v *visit) act() ledger.Act {
	note := strings.TrimSpace(review.Typed(v.r.PostForm.Get("note")))
	if v.verified {
		return ledger.Act{By: v.session.Name, Via: viaOIDC, Note: note}
	}
	return ledger.Act{By: v.session.Name, Via: "console", Note: note}
}

// unsent returns what a person typed in a form, so that a page that refuses the form can give it back.
func unsent(r *http.Request) (texts []string) {
	for _, name := range slices.Sorted(maps.Keys(r.PostForm)) {
		if text := review.Typed(r.PostForm.Get(name)); text != "" && (name == "note" || strings.HasPrefix(name, "/")) {
			texts = append(texts, text)
		}
	}
	return texts
}

// cookieName comes from the ledger, since cookies ignore ports and two projects would sign each other out.
func (c *console) cookieName() string {
	source := c.LedgerName()
	if absolute, err := filepath.Abs(source); err == nil && !strings.Contains(source, "://") {
		source = absolute
	}
	sum := sha256.Sum256([]byte(source))
	name := "writ_" + hex.EncodeToString(sum[:4])
	if c.Secure {
		return "__Host-" + name
	}
	return name
}

// setCookie makes it Lax, since a Strict one is not sent after a link in a chat or a notice.
func (c *console) setCookie(w http.ResponseWriter, name, value string, life time.Duration) {
	http.SetCookie(w, &http.Cookie{ //nolint:gosec // on plain loopback, not every browser keeps a Secure cookie
		Name: name, Value: value, Path: "/", MaxAge: int(life.Seconds()),
		HttpOnly: true, Secure: c.Secure, SameSite: http.SameSiteLaxMode,
	})
}
