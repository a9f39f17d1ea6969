package proxy

import (
	"net/http"
	"net/url"
	"strings"
	"sync"
)

const maxSigned = 1000 // redirects that are remembered

// signedURLs are those to which servers have redirected reads. A download's often has a token in its query, which is
// the server's own and no secret of the user's. Policy and the record get a placeholder for it, as for a credential.
type signedURLs struct {
	mu    sync.Mutex
	known map[string]bool
}

func (s *signedURLs) note(method string, response *http.Response) {
	to, err := response.Location()
	if err != nil || method != http.MethodGet && method != http.MethodHead || response.StatusCode/100 != 3 ||
		to.RawQuery == "" {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.known)%maxSigned == 0 {
		s.known = map[string]bool{}
	}
	s.known[spelling(to)] = true
}

func spelling(u *url.URL) string { return u.Scheme + "://" + u.Hostname() + u.RequestURI() }

// hide takes the tokens out of a request's params, if it follows such a redirect.
func (s *signedURLs) hide(x *exchange) {
	u, err := url.Parse(x.params.URL)
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil || x.body != nil || x.params.Method != http.MethodGet && x.params.Method != http.MethodHead ||
		!s.known[spelling(u)] {
		return
	}
	x.signed = x.params.URL
	before, _, _ := strings.Cut(x.signed, "?")
	x.params.URL = before + "?" + parameter.ReplaceAllStringFunc("&"+u.RawQuery, func(part string) string {
		if name, _, _ := strings.Cut(part, "="); isKeyParameter(part[1:]) {
			return name + "=signed"
		}
		return part
	})[1:]
}
