// Package oauth signs in to a mailbox, a calendar or an MCP server, and turns the saved sign-in into access tokens.
// Codes and refresh tokens go only to a token URL that policy saw, and never into params, results or errors. Once the
// provider says that a person is needed, no process asks it again until one has acted.
//
// It trusts the token file, which only its owner may read, and the provider. Which origins may be reached is policy's
// business. Start with [New] or [NewServer]; [Kind] makes the first sign-in.
//
// The token file is JSON, with a version, the refresh token, the origin that it came from, the time of the login, and
// any lapse. It is replaced whole when the provider rotates the token, and never over a newer login. If it cannot be
// written, a rotated token is known only to that process. Processes take turns at it through flock, so on Windows a
// login that is saved in the same instant as a rotation can be lost.
//
// After invalid_grant, invalid_scope, access_denied, admin_policy_enforced or an error that requires interaction, the
// provider is not asked until the next login. After invalid_client, unauthorized_client or deleted_client, a start with
// another client ID or secret will do too. Any other failure is tried again.
package oauth

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/engine"
)

// An Account is an [egress.TokenSource] for one section of writ.yaml. It is safe for concurrent use.
type Account struct {
	name, user, file string
	clientID         string
	clientSecret     *string // fmt shows a pointer as an address
	provider         provider
	origin           string
	client           *egress.Client

	turn   chan struct{} // held for the length of a refresh
	memory atomic.Pointer[unsavedGrant]
}

// An unsavedGrant is what this process knows and the file may lack. It counts while the file is unchanged.
type unsavedGrant struct{ of, to grant }

// New checks the configuration, without the network, and puts the client secret and any saved refresh token in the
// client's keyring. A token file that is missing or damaged is no error here, since a login fixes it.
func New(c Config, client *egress.Client) (*Account, error) {
	p, err := c.provider()
	if err != nil {
		return nil, fmt.Errorf("%s.oauth: %w", c.Name, err)
	}
	origin, err := engine.Origin(p.tokenURL)
	if err != nil {
		return nil, fmt.Errorf("%s.oauth: token_url: %w", c.Name, err)
	}
	a := &Account{
		name: c.Name, user: c.User, file: c.TokenFile, clientID: c.ClientID, clientSecret: &c.ClientSecret,
		provider: p, origin: origin, client: client, turn: make(chan struct{}, 1),
	}
	a.hold("client secret", c.ClientSecret)
	g, err := readGrant(a.file)
	if err != nil && !errors.Is(err, errNoGrant) && !errors.Is(err, errDamaged) {
		return nil, fmt.Errorf("%s.oauth: token_file: %w", c.Name, err)
	}
	a.hold("refresh token", g.RefreshToken)
	if current := a.forThisClient(g); current != g {
		// For ReadStatus, which cannot see that the client has changed. Token does not depend on this write.
		_ = replaceGrant(a.file, g, current)
	}
	return a, nil
}

// Origin is where tokens come from.
func (a *Account) Origin() string { return a.origin }

// Token makes one refresh under the caller's permit and returns the access token. Every error wraps
// [engine.ErrNotDone] and never [engine.ErrRefused], so that the caller's work waits. It wraps [engine.ErrNotSent] if
// the provider was not reached.
func (a *Account) Token(ctx context.Context, p engine.Permit) (string, error) {
	token, err := a.refresh(ctx, p)
	if err == nil {
		return token, nil
	}
	class := engine.ErrNotDone
	if _, unasked := errors.AsType[needsLogin](err); unasked || errors.Is(err, engine.ErrNotSent) {
		class = engine.ErrNotSent
	}
	return "", fmt.Errorf("%w: %s", class, err.Error())
}

// needsLogin is why the provider was not asked.
type needsLogin string

func (n needsLogin) Error() string { return string(n) }

func (a *Account) refresh(ctx context.Context, p engine.Permit) (string, error) {
	select {
	case a.turn <- struct{}{}:
		defer func() { <-a.turn }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	saved, g, err := a.load()
	a.hold("refresh token", g.RefreshToken)
	if status := statusOf(a.name, g, err); status.Problem != "" {
		return "", needsLogin(status.Problem)
	}
	form := url.Values{"grant_type": {"refresh_token"}, "refresh_token": {g.RefreshToken}}
	if a.provider.microsoft {
		form.Set("scope", strings.Join(a.provider.scopes, " "))
	}
	answer, err := a.exchange(ctx, p, form)
	if r, ok := errors.AsType[refusal](err); ok && r.lasts() {
		g.Lapse = lapse{refusal: r}
		if r.blamesClient() {
			g.Lapse.Client = a.clientDigest()
		}
		if a.keep(saved, g) {
			return "", errors.New(statusOf(a.name, g, nil).Problem)
		}
	}
	if err != nil {
		return "", fmt.Errorf("renewing the sign-in for %s: %w", a.name, err)
	}
	if answer.RefreshToken != "" {
		g.RefreshToken = answer.RefreshToken
	}
	if g != saved {
		a.keep(saved, g)
	}
	return answer.AccessToken, nil
}

// load returns the grant in the file, and the grant as this process knows it.
func (a *Account) load() (saved, known grant, err error) {
	saved, err = readGrant(a.file)
	if err != nil {
		return saved, saved, err
	}
	if saved.Origin != a.origin {
		return saved, saved, fmt.Errorf("its token is from %q and is not sent to %s", saved.Origin, a.origin)
	}
	if m := a.memory.Load(); m != nil && m.of.sameToken(saved) {
		return saved, m.to, nil
	}
	return saved, a.forThisClient(saved), nil
}

// keep puts next in the place of saved, in memory if the file cannot be written. It reports false if another process
// has saved a newer token, which then stands.
func (a *Account) keep(saved, next grant) bool {
	err := replaceGrant(a.file, saved, next)
	switch {
	case errors.Is(err, errReplaced):
		return false
	case err != nil, next.Lapse.Client != "": // a process with another client takes that lapse out of the file
		a.memory.Store(&unsavedGrant{of: saved, to: next})
	default:
		a.memory.Store(nil)
	}
	return true
}

// forThisClient drops a lapse that was another client ID's or secret's.
func (a *Account) forThisClient(g grant) grant {
	if g.Lapse.Client != "" && g.Lapse.Client != a.clientDigest() {
		g.Lapse = lapse{}
	}
	return g
}

func (a *Account) clientDigest() string { return digest(a.clientID + "\x00" + *a.clientSecret) }

func (a *Account) hold(what, secret string) { a.client.Keyring.Hold(a.name+".oauth "+what, secret) }
