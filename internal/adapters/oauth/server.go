package oauth

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/internal/secret"
)

const (
	keptSecrets    = 12 // of a server: its last few pairs of tokens
	requestTimeout = 20 * time.Second
)

// ServerConfig is an MCP server over HTTP, which may ask for a sign-in.
type ServerConfig struct {
	Name        string // as `writ login` takes it
	URL, Origin string
	TokenFile   string
	RootCAs     *x509.CertPool
	Dialer      egress.Dialer

	ClientID, ClientSecret string   // without them, Writ registers itself
	Scopes                 []string // in place of those that the server asks for
	Port                   int      // of the redirect; zero takes a free one
}

// A Server is the sign-in to one MCP server. Processes share it through its token file. It is safe for concurrent use.
type Server struct {
	config ServerConfig
	turn   chan struct{} // held for the length of a refresh

	mu      sync.Mutex
	secrets []*string // fmt shows a pointer as an address
	origins []string  // that a login has turned out to need
	unsaved *unsavedGrant
}

// A serverGrant is what a login has found out, so that a refresh takes no server's word on where to send a token.
type serverGrant struct {
	For          string           `json:"for"`      // a digest of the URL that gets the access token
	Resource     string           `json:"resource"` // as in RFC 8707
	TokenURL     string           `json:"token_url"`
	ClientID     string           `json:"client_id"`
	ClientSecret string           `json:"client_secret,omitempty"` // only one that came from registering
	AuthStyle    oauth2.AuthStyle `json:"auth_style"`

	AccessToken string    `json:"access_token"`
	RenewAt     time.Time `json:"renew_at,omitzero"`
}

// NewServer reads the token file, if there is one, so that its secrets are known.
func NewServer(c ServerConfig) *Server {
	s := &Server{config: c, turn: make(chan struct{}, 1), origins: []string{c.Origin}}
	if g, err := s.load(); err == nil {
		s.need(g.Origin)
	}
	return s
}

// Name is what `writ login` takes.
func (s *Server) Name() string { return s.config.Name }

// Secrets returns the tokens that this process has seen of late, the newest last.
func (s *Server) Secrets() (all []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, secret := range s.secrets {
		all = append(all, *secret)
	}
	return all
}

func (s *Server) hold(secrets ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, secret := range secrets {
		if secret != "" {
			s.secrets = append(slices.DeleteFunc(s.secrets, func(old *string) bool { return *old == secret }), &secret)
		}
	}
	s.secrets = s.secrets[max(0, len(s.secrets)-keptSecrets):]
}

// Token returns the access token, or "" if nobody has signed in. It renews one that is near its end, or is the one that
// the server has rejected. That is no action, and reaches only the token URL that policy allowed for the login.
func (s *Server) Token(ctx context.Context, rejected string) (string, error) {
	g, err := s.load()
	if err == nil && g.due(rejected) {
		g, err = s.renew(ctx, rejected)
	}
	if errors.Is(err, errNoGrant) {
		return "", nil
	} else if _, passing := errors.AsType[passingFault](err); passing {
		return "", err
	} else if problem := statusOf(s.Name(), g, err).Problem; problem != "" {
		return "", errors.New(problem)
	}
	return g.Server.AccessToken, nil
}

// A passingFault calls for no new sign-in.
type passingFault struct{ error }

func (g grant) due(rejected string) bool {
	ended := !g.Server.RenewAt.IsZero() && time.Now().After(g.Server.RenewAt)
	return g.Lapse.Code == "" && g.RefreshToken != "" && (ended || g.Server.AccessToken == rejected)
}

func (s *Server) load() (grant, error) {
	g, err := readGrant(s.config.TokenFile)
	s.mu.Lock()
	if s.unsaved != nil && s.unsaved.of == g {
		g = s.unsaved.to
	}
	s.mu.Unlock()
	s.hold(g.Server.ClientSecret, g.RefreshToken, g.Server.AccessToken)
	if err == nil && g.Server.For != digest(s.config.URL) {
		return grant{}, errors.New("its token is for another url, and is not sent to this one")
	}
	return g, err
}

// renew holds the folder's lock throughout: a refresh token may serve once, and a second use may end the sign-in. For
// the same reason it goes on if its caller leaves.
func (s *Server) renew(ctx context.Context, rejected string) (grant, error) {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return grant{}, passingFault{ctx.Err()}
	}
	defer lockFolder(filepath.Dir(s.config.TokenFile))()
	g, err := s.load()
	if err != nil || !g.due(rejected) {
		return g, err
	}
	// The library's own refresh leaves out the resource, which MCP requires.
	request := clientcredentials.Config{
		ClientID: g.Server.ClientID, ClientSecret: cmp.Or(g.Server.ClientSecret, s.config.ClientSecret),
		TokenURL: g.Server.TokenURL, AuthStyle: g.Server.AuthStyle,
		EndpointParams: url.Values{
			"grant_type": {"refresh_token"}, "refresh_token": {g.RefreshToken}, "resource": {g.Server.Resource},
		},
	}
	token, err := request.Token(context.WithValue(context.WithoutCancel(ctx), oauth2.HTTPClient, s.renewer(g.Origin)))
	if err == nil {
		err = s.take(&g, token)
	}
	if r, refused := s.refusalIn(err); refused && r.lasts() {
		g.Lapse = lapse{refusal: r}
	} else if err != nil {
		return grant{}, passingFault{fmt.Errorf("renewing the sign-in for %s: %w", s.Name(), s.plain(err))}
	}
	if saved, _ := readGrant(s.config.TokenFile); writeGrant(s.config.TokenFile, g) != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.unsaved = &unsavedGrant{of: saved, to: g}
	}
	return g, nil
}

func (s *Server) take(g *grant, t *oauth2.Token) error {
	s.hold(t.RefreshToken, t.AccessToken)
	if !tokenForm.MatchString(t.AccessToken) {
		return errors.New("the provider gave no usable token")
	}
	g.RefreshToken, g.Server.AccessToken = cmp.Or(t.RefreshToken, g.RefreshToken), t.AccessToken
	if g.Server.RenewAt = t.Expiry; !t.Expiry.IsZero() {
		g.Server.RenewAt = t.Expiry.Add(-min(time.Minute, time.Until(t.Expiry)/2)).UTC()
	}
	return nil
}

// refusalIn finds what the provider meant as a refusal.
func (s *Server) refusalIn(err error) (refusal, bool) {
	answer, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok || answer.ErrorCode == "" || inTrouble(answer.Response.StatusCode) {
		return refusal{}, false
	}
	return refusal{answer.ErrorCode, answer.ErrorDescription}.masked(append(s.Secrets(), s.config.ClientSecret)...), true
}

// plain leaves out a provider's answer, which the library's error quotes whole.
func (s *Server) plain(err error) error {
	if r, refused := s.refusalIn(err); refused {
		return r
	} else if answer, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return fmt.Errorf("the provider answered with status %d and no usable token", answer.Response.StatusCode)
	}
	return fmt.Errorf("%.400s", secret.NewSet(append(s.Secrets(), s.config.ClientSecret)...).Mask(err.Error()))
}
