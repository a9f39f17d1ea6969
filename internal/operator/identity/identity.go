// Package identity asks an OpenID Connect provider who a person is. It guarantees that an address which it returns is
// one that the provider has verified, for the very browser that began the sign-in. It trusts the provider, and leaves
// it to the settings what that person may do. Start with [Discover].
package identity

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"unicode"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
)

// CallbackPath is where, on the console, the provider sends a browser back.
const CallbackPath = "/signin/callback"

// Config is the console's registration with a provider.
type Config struct {
	Issuer, ClientID, ClientSecret string
	RedirectURL                    string
	Client                         *http.Client
}

// Check finds what is wrong without asking the provider.
func (c Config) Check() error {
	switch {
	case !isPrivateChannel(c.Issuer):
		return errors.New("issuer must be the provider's https URL, such as https://login.example.com")
	case c.ClientID == "":
		return errors.New("client_id is missing: register the console with the provider, and write the id that it gives")
	case c.ClientSecret == "":
		return errors.New("give either client_secret_file or client_secret_env")
	}
	return nil
}

// isPrivateChannel reports whether a URL is https, or stays on this machine.
func isPrivateChannel(address string) bool {
	u, err := url.Parse(address)
	return err == nil && u.Hostname() != "" && u.User == nil && (u.Scheme == "https" || u.Scheme == "http" && IsLocal(u))
}

// IsLocal reports whether a URL names this machine.
func IsLocal(u *url.URL) bool {
	return u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()
}

// A Provider is one whose endpoints are known.
type Provider struct {
	client *http.Client
	oidc   *oidc.Provider
	oauth  oauth2.Config
}

// Discover asks the issuer for its endpoints.
func Discover(ctx context.Context, c Config) (*Provider, error) {
	p, err := oidc.NewProvider(oidc.ClientContext(ctx, c.Client), c.Issuer)
	if err != nil {
		why, _, _ := strings.Cut(err.Error(), ": <") // a page of HTML may follow the status
		return nil, fmt.Errorf("the identity provider %s cannot be discovered: %.300s", c.Issuer, why)
	}
	var more struct {
		Keys string `json:"jwks_uri"`
	}
	_ = p.Claims(&more) // without it, the check below fails
	endpoints := []string{p.Endpoint().AuthURL, p.Endpoint().TokenURL, more.Keys}
	if p.UserInfoEndpoint() != "" {
		endpoints = append(endpoints, p.UserInfoEndpoint())
	}
	for _, endpoint := range endpoints {
		if !isPrivateChannel(endpoint) {
			return nil, fmt.Errorf("the identity provider %s names the endpoint %.100q, which is not https", c.Issuer, endpoint)
		}
	}
	return &Provider{c.Client, p, oauth2.Config{
		ClientID: c.ClientID, ClientSecret: c.ClientSecret, Endpoint: p.Endpoint(), RedirectURL: c.RedirectURL,
		Scopes: []string{oidc.ScopeOpenID, "email"},
	}}, nil
}

// An Attempt is the secrets of one sign-in, which its browser keeps until it comes back.
type Attempt struct{ State, Nonce, Verifier string }

// Begin returns where to send the browser. With anew, the provider is to ask who it is even if it knows already.
func (p *Provider) Begin(anew bool) (a Attempt, address string) {
	a = Attempt{rand.Text(), rand.Text(), oauth2.GenerateVerifier()}
	options := []oauth2.AuthCodeOption{oidc.Nonce(a.Nonce), oauth2.S256ChallengeOption(a.Verifier)}
	if anew {
		options = append(options, oauth2.SetAuthURLParam("prompt", "login"))
	}
	return a, p.oauth.AuthCodeURL(a.State, options...)
}

// ErrUnverified means that the provider knows the person, and vouches for no address of theirs.
var ErrUnverified = errors.New("the identity provider gave no verified e-mail address for your account")

// Finish spends the code that came back with the attempt's state, and returns the person's address in lower case.
func (p *Provider) Finish(ctx context.Context, a Attempt, code string) (email string, err error) {
	ctx = oidc.ClientContext(ctx, p.client)
	token, err := p.oauth.Exchange(ctx, code, oauth2.VerifierOption(a.Verifier))
	if err != nil {
		return "", exchangeError(err)
	}
	raw, _ := token.Extra("id_token").(string) // an absent one does not verify
	id, err := p.oidc.VerifierContext(ctx, &oidc.Config{ClientID: p.oauth.ClientID}).Verify(ctx, raw)
	if err != nil {
		return "", fmt.Errorf("the identity provider's ID token is not valid: %.300s", err.Error())
	} else if a.Nonce == "" || id.Nonce != a.Nonce {
		return "", errors.New("the identity provider's ID token is for another sign-in")
	}
	var c claims
	if err := id.Claims(&c); err != nil {
		return "", fmt.Errorf("the identity provider's ID token cannot be read: %w", err)
	}
	if c.Verified == nil && p.oidc.UserInfoEndpoint() != "" { // many providers keep the address out of the token
		info, err := p.oidc.UserInfo(ctx, oauth2.StaticTokenSource(token))
		if err != nil {
			return "", fmt.Errorf("the identity provider did not say who you are: %.300s", err.Error())
		} else if info.Subject != id.Subject {
			return "", errors.New("the identity provider's user info is about another person than its ID token")
		}
		c = claims{info.Email, info.EmailVerified}
	}
	return c.address()
}

type claims struct {
	Email    string `json:"email"`
	Verified any    `json:"email_verified"` // some providers quote it
}

// address refuses one that would become another's in lower case, as the Kelvin sign becomes k.
func (c claims) address() (string, error) {
	foldsToASCII := func(r rune) bool { return r > unicode.MaxASCII && unicode.ToLower(r) <= unicode.MaxASCII }
	if c.Verified != true && c.Verified != "true" || c.Email == "" || strings.ContainsFunc(c.Email, foldsToASCII) {
		return "", ErrUnverified
	}
	return strings.ToLower(c.Email), nil
}

// ErrClient means that the provider does not know the console by its id and secret.
var ErrClient = errors.New("the identity provider refuses the console's client_id or its secret")

// exchangeError leaves out the provider's own words, which may repeat the request.
func exchangeError(err error) error {
	refusal, answered := errors.AsType[*oauth2.RetrieveError](err)
	switch {
	case !answered:
		return fmt.Errorf("the identity provider cannot be used: %.300s", err.Error())
	case refusal.ErrorCode == "invalid_client" || refusal.Response.StatusCode == http.StatusUnauthorized:
		return ErrClient
	case refusal.ErrorCode == "invalid_grant":
		return errCode
	}
	return fmt.Errorf("the identity provider answered with status %d and the error %.60q",
		refusal.Response.StatusCode, refusal.ErrorCode)
}

var errCode = errors.New("the identity provider's code was used already, or has expired")

// TryClient returns nil if the provider accepts the console's id and secret. It offers a code that is none, which
// a provider calls an invalid grant only once it knows the client.
func (p *Provider) TryClient(ctx context.Context) error {
	a, _ := p.Begin(false)
	if _, err := p.Finish(ctx, a, "writ-doctor"); !errors.Is(err, errCode) {
		return err
	}
	return nil
}
