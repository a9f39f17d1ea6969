package oauth

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"github.com/writ-engine/writ/engine"
)

const maxOrigins = 8

// Origins are those that a login would reach, as far as is known. A login that finds another ends before it gets there,
// and adds it, so that policy sees it in the next.
func (s *Server) Origins() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.origins)
}

func (s *Server) need(origin string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Contains(s.origins, origin) && len(s.origins) < maxOrigins {
		s.origins = append(s.origins, origin)
	}
}

// A serverLogin is one run of the SDK's flow: discovery, registration, and the authorization code with PKCE.
type serverLogin struct {
	*Server
	login    login
	permit   engine.Permit
	redirect *redirect

	unseen error // it has come upon an origin that policy did not see
	grant  grant
}

func (s *Server) signIn(ctx context.Context, p engine.Permit, l login) error {
	if err := checkURL("the url of a server with a sign-in", s.config.URL); err != nil {
		return fmt.Errorf("%w: %w", engine.ErrRefused, err)
	} else if err := checkWritable(s.config.TokenFile); err != nil {
		return fmt.Errorf("the token could not be saved (%w): fix the folder, or the server's oauth.token_file", err)
	}
	r, err := listen(ctx, "127.0.0.1", s.config.Port, l.pasted())
	if err != nil {
		return err
	}
	defer r.close()
	try := &serverLogin{Server: s, login: l, permit: p, redirect: r}
	if err := try.run(ctx); try.unseen != nil {
		return try.unseen
	} else if r, ok := errors.AsType[refusal](err); ok {
		return r
	} else if err != nil && strings.Contains(err.Error(), "regist") { // the SDK's errors have no types
		return fmt.Errorf("%w: register a client with the provider, and give it as the server's oauth.client_id",
			s.plain(err))
	} else if err != nil {
		return s.plain(err)
	}
	if err := saveGrant(s.config.TokenFile, try.grant); err != nil {
		return fmt.Errorf("saving the token: %w", err)
	}
	return nil
}

func (t *serverLogin) run(ctx context.Context) error {
	c := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL: t.redirect.uri + "/callback", AuthorizationCodeFetcher: t.fetchCode, NewTokenSource: t.keep,
		Client: client(t.roundTrip), RequestRefreshToken: true, AcceptUnadvertisedIss: true,
	}
	if len(t.config.Scopes) > 0 {
		c.ScopeFilter = func([]string) []string { return slices.Clone(t.config.Scopes) }
	}
	if t.config.ClientID == "" {
		c.DynamicClientRegistrationConfig = &auth.DynamicClientRegistrationConfig{
			Metadata: &oauthex.ClientRegistrationMetadata{
				ClientName: "Writ", RedirectURIs: []string{c.RedirectURL}, TokenEndpointAuthMethod: "none",
				GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
			},
		}
	} else {
		c.PreregisteredClient = &oauthex.ClientCredentials{ClientID: t.config.ClientID}
		if t.config.ClientSecret != "" {
			c.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: t.config.ClientSecret}
		}
	}
	handler, err := auth.NewAuthorizationCodeHandler(c)
	if err != nil {
		return err
	}
	const ping = `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, t.config.URL, strings.NewReader(ping))
	if err != nil {
		return err
	}
	req.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	challenge, err := t.roundTrip(req)
	if err != nil {
		return err
	}
	defer challenge.Body.Close()
	status := challenge.StatusCode
	challenge.StatusCode = http.StatusUnauthorized // some ask only when a tool is called, and have the metadata all along
	if err = handler.Authorize(ctx, req, challenge); err != nil && status != http.StatusUnauthorized &&
		t.grant.Server.Resource == "" {
		return fmt.Errorf("the server asks for no sign-in (status %d), and names no provider that gives one", status)
	}
	return err
}

// roundTrip also looks ahead in the provider's metadata, so that nobody signs in for a code that cannot be redeemed.
func (t *serverLogin) roundTrip(req *http.Request) (*http.Response, error) {
	if err := t.checkOrigin(req.URL.String()); err != nil {
		return nil, err
	}
	resp, body, err := t.fetch(req, func(ctx context.Context, origin, _ string) (net.Conn, error) {
		return t.config.Dialer.Dial(ctx, t.permit, origin)
	})
	var metadata oauthex.AuthServerMeta
	if err == nil && req.Method == http.MethodGet && json.Unmarshal(body, &metadata) == nil {
		err = t.checkOrigin(metadata.TokenEndpoint)
	}
	if err != nil {
		return nil, err
	}
	return resp, nil
}

func (t *serverLogin) checkOrigin(rawURL string) error {
	if origin, err := engine.Origin(rawURL); err == nil && t.unseen == nil && !t.permit.Reaches(origin) {
		t.need(origin)
		t.unseen = fmt.Errorf("%w: the sign-in leads to %.200q, which policy has yet to see", engine.ErrNotSent, origin)
	}
	return t.unseen
}

// fetchCode gives the page the redirect's own state, which that has checked by the time it answers.
func (t *serverLogin) fetchCode(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
	page, err := url.Parse(args.URL)
	if err := cmp.Or(err, checkURL("the provider's page", args.URL)); err != nil {
		return nil, err
	}
	query := page.Query()
	state := query.Get("state")
	query.Set("state", t.redirect.state)
	page.RawQuery, t.grant.Server.Resource = query.Encode(), query.Get("resource")

	answer, err := t.login.await(ctx, t.redirect, page.String(), t.Name())
	if err != nil {
		return nil, err
	}
	t.hold(answer.Get("code"))
	if answer.Get("error") != "" {
		return nil, refusal{answer.Get("error"), answer.Get("error_description")}.masked(t.Secrets()...)
	}
	return &auth.AuthorizationResult{Code: answer.Get("code"), State: state, Iss: answer.Get("iss")}, nil
}

func (t *serverLogin) keep(_ context.Context, c *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
	g := &t.grant
	origin, err := engine.Origin(c.Endpoint.TokenURL)
	g.Version, g.Origin, g.Granted = fileVersion, origin, time.Now().UTC()
	g.Server.For, g.Server.ClientID = digest(t.config.URL), c.ClientID
	g.Server.TokenURL, g.Server.AuthStyle = c.Endpoint.TokenURL, c.Endpoint.AuthStyle
	if t.config.ClientID == "" {
		g.Server.ClientSecret = c.ClientSecret
	}
	return oauth2.StaticTokenSource(token), cmp.Or(err, t.take(g, token))
}
