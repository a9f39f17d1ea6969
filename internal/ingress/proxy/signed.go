package proxy

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/writ-engine/writ/engine"
)

const maxSigned = 1000 // at least so many of the latest redirects are remembered

// signedURLs are those to which servers have redirected reads. A download's often has a token in its query, which is
// the server's own and no secret of the user's. Policy and the record get its digest, and all the rest as it is. So a
// permit or an approval is still for one URL alone.
type signedURLs struct {
	mu           sync.Mutex
	newer, older map[[sha256.Size]byte]bool
}

func isRead(method string) bool { return method == http.MethodGet || method == http.MethodHead }

func (s *signedURLs) note(method string, response *http.Response) {
	to, err := response.Location()
	if err != nil || !isRead(method) || response.StatusCode/100 != 3 || to.RawQuery == "" {
		return
	}
	origin, err := engine.Origin(to.String())
	if err != nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.newer == nil || len(s.newer) == maxSigned {
		s.newer, s.older = map[[sha256.Size]byte]bool{}, s.newer
	}
	s.newer[sha256.Sum256([]byte(origin+to.RequestURI()))] = true
}

// hide takes the tokens out of a request's params, if it follows such a redirect.
func (s *signedURLs) hide(x *exchange) {
	key := sha256.Sum256([]byte(x.params.URL))
	s.mu.Lock()
	defer s.mu.Unlock()
	if x.body == nil && isRead(x.params.Method) && (s.newer[key] || s.older[key]) {
		x.signed, x.params.URL = x.params.URL, withDigests(x.params.URL)
	}
}

// withDigests replaces the value of each key parameter.
func withDigests(signed string) string {
	before, query, _ := strings.Cut(signed, "?")
	return before + "?" + parameter.ReplaceAllStringFunc("&"+query, func(part string) string {
		name, value, _ := strings.Cut(part, "=")
		if decoded, err := url.QueryUnescape(name[1:]); err != nil || value == "" || !isKey(decoded) {
			return part
		}
		digest := sha256.Sum256([]byte(value))
		return fmt.Sprintf("%s=signed-%x", name, digest[:16])
	})[1:]
}
