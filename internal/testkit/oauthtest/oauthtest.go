// Package oauthtest is a scripted OAuth authorization server for tests. It follows Google's and Microsoft's documents
// for a desktop client: the authorization-code flow with PKCE and a loopback redirect, and refresh tokens. Its tokens
// look like no provider's, so only a keyring can mask them.
//
// Fill in a [Server] and serve it on loopback. Its /authorize approves at once, and /token redeems.
package oauthtest

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
)

// A Server is an [http.Handler] with one client. Set its fields before it serves. Its methods are safe for concurrent
// use.
type Server struct {
	ClientID, ClientSecret string   // without a secret the client is public, and must send none
	Rotate                 bool     // each refresh gives a new refresh token and ends the old one
	Scopes                 []string // those that may be asked for; nil allows any
	Withheld               string   // a scope that the person does not grant
	Deny                   bool     // the person refuses

	mu        sync.Mutex
	codes     map[string]url.Values // the request that each answers
	refresh   map[string]string     // the scope of each
	access    map[string]bool
	issued    []string
	refreshes int
}

// Valid reports whether the access token was issued and is not revoked.
func (s *Server) Valid(accessToken string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.access[accessToken]
}

// Revoke ends every code and token issued so far. A new login works.
func (s *Server) Revoke() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.codes, s.refresh, s.access = nil, nil, nil
}

// Refreshes counts the refresh requests seen, refused ones too.
func (s *Server) Refreshes() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.refreshes
}

// Tokens returns every code and token ever issued, oldest first.
func (s *Server) Tokens() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.issued)
}

type answer struct {
	AccessToken  string `json:"access_token,omitempty"`
	TokenType    string `json:"token_type,omitempty"`
	ExpiresIn    int    `json:"expires_in,omitempty"`
	RefreshToken string `json:"refresh_token,omitempty"`
	Scope        string `json:"scope,omitempty"`
	Error        string `json:"error,omitempty"`
	Description  string `json:"error_description,omitempty"`
}

// ServeHTTP answers GET /authorize and POST /token.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.codes == nil {
		s.codes, s.refresh, s.access = map[string]url.Values{}, map[string]string{}, map[string]bool{}
	}
	switch r.Method + " " + r.URL.Path {
	case "GET /authorize":
		s.authorize(w, r.URL.Query())
	case "POST /token":
		r.Body = http.MaxBytesReader(w, r.Body, 1<<20)
		_ = r.ParseForm() // what is no form names no client
		a := s.token(r.PostForm)
		w.Header().Set("Content-Type", "application/json")
		if a.Error == "invalid_client" {
			w.WriteHeader(http.StatusUnauthorized)
		} else if a.Error != "" {
			w.WriteHeader(http.StatusBadRequest)
		}
		_ = json.NewEncoder(w).Encode(a) //nolint:gosec // tokens are the answer; it fails only when the client has left
	default:
		http.NotFound(w, r)
	}
}

func (s *Server) authorize(w http.ResponseWriter, query url.Values) {
	to, err := url.Parse(query.Get("redirect_uri"))
	if err != nil || to.Scheme != "http" || to.Hostname() != "127.0.0.1" && to.Hostname() != "localhost" ||
		query.Get("client_id") != s.ClientID {
		http.Error(w, "unknown client_id or redirect_uri", http.StatusBadRequest)
		return
	}
	back := url.Values{"state": {query.Get("state")}}
	switch {
	case query.Get("response_type") != "code":
		back.Set("error", "unsupported_response_type")
	case query.Get("code_challenge") == "" || query.Get("code_challenge_method") != "S256":
		back.Set("error", "invalid_request")
	case query.Get("scope") == "" || s.Scopes != nil && !within(query.Get("scope"), s.Scopes):
		back.Set("error", "invalid_scope")
	case s.Deny:
		back.Set("error", "access_denied")
	default:
		code := s.issue("code")
		s.codes[code] = query
		back.Set("code", code)
	}
	to.Path, to.RawQuery = cmp.Or(to.Path, "/"), back.Encode()
	w.Header().Set("Location", to.String())
	w.WriteHeader(http.StatusFound)
}

func (s *Server) token(form url.Values) answer {
	grantType := form.Get("grant_type")
	if grantType == "refresh_token" {
		s.refreshes++
	}
	switch {
	case form.Get("client_id") != s.ClientID || form.Get("client_secret") != s.ClientSecret:
		return answer{Error: "invalid_client", Description: "The client is unknown, or its secret is wrong."}
	case grantType == "authorization_code":
		return s.redeem(form)
	case grantType == "refresh_token":
		return s.renew(form)
	}
	return answer{Error: "unsupported_grant_type"}
}

func (s *Server) redeem(form url.Values) answer {
	asked, found := s.codes[form.Get("code")]
	delete(s.codes, form.Get("code"))
	verifier := form.Get("code_verifier")
	sum := sha256.Sum256([]byte(verifier))
	switch {
	case !found || form.Get("redirect_uri") != asked.Get("redirect_uri"):
		return answer{Error: "invalid_grant", Description: "The code is unknown, used, or for another redirect_uri."}
	case len(verifier) < 43 || len(verifier) > 128 ||
		base64.RawURLEncoding.EncodeToString(sum[:]) != asked.Get("code_challenge"):
		return answer{Error: "invalid_grant", Description: "The code verifier is wrong."}
	}
	scopes := slices.DeleteFunc(strings.Fields(asked.Get("scope")), func(scope string) bool { return scope == s.Withheld })
	scope := strings.Join(scopes, " ")
	// Google always gives a desktop client a refresh token, and Microsoft only for this scope.
	return s.grant(scope, !strings.Contains(scope, "outlook.office.com") || slices.Contains(scopes, "offline_access"))
}

func (s *Server) renew(form url.Values) answer {
	scope, found := s.refresh[form.Get("refresh_token")]
	switch {
	case !found:
		return answer{Error: "invalid_grant", Description: "Token has been expired or revoked."}
	case !within(form.Get("scope"), strings.Fields(scope)):
		return answer{Error: "invalid_scope"}
	case s.Rotate:
		delete(s.refresh, form.Get("refresh_token"))
	}
	return s.grant(scope, s.Rotate)
}

func (s *Server) grant(scope string, withRefreshToken bool) answer {
	a := answer{AccessToken: s.issue("access"), TokenType: "Bearer", ExpiresIn: 3599}
	a.Scope = cmp.Or(strings.TrimSpace(strings.ReplaceAll(scope, "offline_access", "")), "openid")
	s.access[a.AccessToken] = true
	if withRefreshToken {
		a.RefreshToken = s.issue("refresh")
		s.refresh[a.RefreshToken] = scope
	}
	return a
}

// issue makes a value in which the random part follows a letter, so that it cannot begin like a provider's key.
func (s *Server) issue(sort string) string {
	value := "scripted-" + sort + rand.Text()
	s.issued = append(s.issued, value)
	return value
}

func within(scope string, allowed []string) bool {
	return !slices.ContainsFunc(strings.Fields(scope), func(s string) bool { return !slices.Contains(allowed, s) })
}
