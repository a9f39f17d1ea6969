package oauth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/adapters/typed"
)

const (
	loginTimeout = 10 * time.Minute

	loginParams = `{
		"description": "Signs in with OAuth and PKCE, and saves the token. The record has neither the code nor a token.",
		"type": "object", "additionalProperties": false, "required": ["account"],
		"properties": {"account": {"description": "The mailbox, the calendar or an MCP server.", "type": "string"}}
	}`
)

// A Person is whoever signs in.
type Person struct {
	Show   func(url string) // asks them to open the provider's page
	Pasted io.Reader        // lines that they type, read from the first login on; it may be nil
}

// Kind returns the kind oauth.login for the accounts. It runs the authorization-code flow with PKCE and saves the
// refresh token. After any error the token file is as it was, so no login ends as unknown.
func Kind(person Person, servers []*Server, accounts ...*Account) engine.Kind {
	l := login{
		show:     person.Show,
		pasted:   sync.OnceValue(func() <-chan string { return lines(person.Pasted) }),
		accounts: accounts,
		servers:  servers,
	}
	return typed.Kind(action.OAuthLogin, loginParams, l.describe, l.execute)
}

type login struct {
	show     func(url string)
	pasted   func() <-chan string
	accounts []*Account
	servers  []*Server
}

func (l login) server(name string) *Server {
	if i := slices.IndexFunc(l.servers, func(s *Server) bool { return s.Name() == name }); i >= 0 {
		return l.servers[i]
	}
	return nil
}

func (l login) account(name string) (*Account, error) {
	for _, a := range l.accounts {
		if a != nil && a.name == name {
			return a, nil
		}
	}
	return nil, fmt.Errorf("writ.yaml has no oauth block under %.40q: add one under mail or calendar", name)
}

func (l login) describe(params action.OAuthLoginParams) (engine.Effect, error) {
	if s := l.server(params.Account); s != nil {
		return engine.Effect{Writes: true, Origins: s.Origins()}, nil
	}
	a, err := l.account(params.Account)
	if err != nil {
		return engine.Effect{}, err
	}
	return engine.Effect{Writes: true, Origins: []string{a.origin}}, nil
}

func (l login) execute(ctx context.Context, p engine.Permit, params action.OAuthLoginParams) (engine.Result, error) {
	a, err := l.account(params.Account)
	block := params.Account + ".oauth"
	switch s := l.server(params.Account); {
	case l.show == nil:
		err = fmt.Errorf("%w: nobody is here to sign in: run `writ login %s`", engine.ErrRefused, params.Account)
	case s != nil:
		err, block = s.signIn(ctx, p, l), "the server's oauth"
	case err != nil:
		err = fmt.Errorf("%w: %w", engine.ErrRefused, err)
	default:
		err = l.signIn(ctx, p, a)
	}
	if r, ok := errors.AsType[refusal](err); ok {
		advice := "try again and allow the access"
		if r.Code != "access_denied" {
			advice = "check " + block + " and the client's registration, and try again"
		}
		err = fmt.Errorf("%w: %w: %s", engine.ErrRefused, r, advice)
	}
	if err != nil && !errors.Is(err, engine.ErrRefused) && !errors.Is(err, engine.ErrNotDone) {
		err = fmt.Errorf("%w: %w", engine.ErrNotDone, err)
	}
	return engine.Result{}, err
}

func (l login) signIn(ctx context.Context, p engine.Permit, a *Account) error {
	if err := checkWritable(a.file); err != nil {
		return fmt.Errorf("the token could not be saved (%w): fix the folder, or %s.oauth.token_file", err, a.name)
	}
	form, err := l.authorize(ctx, a)
	if err != nil {
		return err
	}
	answer, err := a.exchange(ctx, p, form)
	if err != nil {
		return err
	}
	if answer.RefreshToken == "" {
		return fmt.Errorf("%w: the provider gave no refresh token, so the sign-in would not last: add the scope for "+
			"one, usually offline_access, to %s.oauth.scopes", engine.ErrRefused, a.name)
	}
	if missing := a.provider.missingScopes(answer.Scope); len(missing) > 0 {
		return fmt.Errorf("%w: the scope %s was not granted: try again, and allow all that the page asks for",
			engine.ErrRefused, strings.Join(missing, " "))
	}
	g := grant{Version: fileVersion, Origin: a.origin, RefreshToken: answer.RefreshToken, Granted: time.Now().UTC()}
	if err := saveGrant(a.file, g); err != nil {
		return fmt.Errorf("saving the token: %w", err)
	}
	return nil
}

// authorize sends the person to the provider, and returns the form that redeems the code which they bring back.
func (l login) authorize(ctx context.Context, a *Account) (url.Values, error) {
	host := "127.0.0.1"
	if a.provider.microsoft { // its portal takes no other http address
		host = "localhost"
	}
	r, err := listen(ctx, host, 0, l.pasted())
	if err != nil {
		return nil, err
	}
	defer r.close()
	verifier := rand.Text() + rand.Text() // 52 characters, where PKCE wants at least 43
	page, err := a.page(r.uri, r.state, verifier)
	if err != nil {
		return nil, err
	}
	query, err := l.await(ctx, r, page, a.name)
	if err != nil {
		return nil, err
	}
	code := query.Get("code")
	if query.Get("error") != "" {
		return nil, a.masked(refusal{query.Get("error"), query.Get("error_description")}, code)
	}
	a.hold("code", code)
	return url.Values{
		"grant_type": {"authorization_code"}, "code": {code}, "code_verifier": {verifier}, "redirect_uri": {r.uri},
	}, nil
}

// await shows the page, and returns the provider's answer.
func (l login) await(ctx context.Context, r *redirect, page, name string) (url.Values, error) {
	l.show(page)
	select {
	case <-ctx.Done():
		return nil, fmt.Errorf("the sign-in was not finished: %w", ctx.Err())
	case <-time.After(loginTimeout):
		return nil, fmt.Errorf("nobody signed in within 10 minutes: run `writ login %s` again", name)
	case query := <-r.answer:
		return query, nil
	}
}

// page returns the URL at which the person signs in. It holds no secret.
func (a *Account) page(redirectURI, state, verifier string) (string, error) {
	u, err := url.Parse(a.provider.authURL)
	if err != nil {
		return "", err
	}
	query := u.Query()
	query.Set("response_type", "code")
	query.Set("client_id", a.clientID)
	query.Set("redirect_uri", redirectURI)
	query.Set("scope", strings.Join(a.provider.scopes, " "))
	query.Set("state", state)
	query.Set("code_challenge", digest(verifier))
	query.Set("code_challenge_method", "S256")
	if a.user != "" {
		query.Set("login_hint", a.user)
	}
	if a.provider.google { // without these, a second sign-in may bring no refresh token
		query.Set("access_type", "offline")
		query.Set("prompt", "consent")
	}
	u.RawQuery = query.Encode()
	return u.String(), nil
}

// digest is SHA-256 as PKCE writes it.
func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return base64.RawURLEncoding.EncodeToString(sum[:])
}
