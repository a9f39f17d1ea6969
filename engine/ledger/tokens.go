package ledger

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"github.com/writ-engine/writ/engine/internal/store"
)

// The kinds of [Token]. One never stands for another.
const (
	TokenAgent   = "agent"   // lets a program propose as one agent
	TokenLink    = "link"    // signs a person in, once
	TokenSession = "session" // keeps a person signed in
	TokenOIDC    = "oidc"    // the same, for a person whom an identity provider has verified

	TokenAudit         = "audit"          // lets a program read the feed, without payloads
	TokenAuditPayloads = "audit_payloads" // and with them
)

// ofPrograms lists in SQL the kinds that are no part of a sign-in.
const ofPrograms = `('` + TokenAgent + `', '` + TokenAudit + `', '` + TokenAuditPayloads + `')`

// A Token is what a secret stands for. The ledger keeps only the secret's digest, which is safe for 260 random bits.
type Token struct {
	ID      string    `json:"id"`
	Kind    string    `json:"kind"`
	Name    string    `json:"name"`           // of the agent or the person
	Tier    string    `json:"tier,omitempty"` // that an agent's calls ask for
	Runs    bool      `json:"runs,omitempty"` // its holder may name runs, which are the token's own
	Created time.Time `json:"created"`
	Expires time.Time `json:"expires,omitzero"`
}

// An ExpiredError says when a token ended. It counts as [ErrNotFound].
type ExpiredError struct{ At time.Time }

func (e ExpiredError) Error() string {
	return "the token expired at " + e.At.UTC().Format(time.RFC3339)
}

func (ExpiredError) Unwrap() error { return ErrNotFound }

// keepExpired is how long an agent that still sends an expired token is told so.
const keepExpired = 30 * 24 * time.Hour

// Issue makes a token with t's kind, name, tier and Runs, and returns its secret, which cannot be had again. A life of
// zero has no end.
func (l *Ledger) Issue(ctx context.Context, t Token, life time.Duration, act Act) (_ Token, secret string, err error) {
	err = l.act(ctx, &act, func(tx *store.Tx) error {
		t, secret = issue(tx, t, life, act)
		return nil
	})
	return t, secret, err
}

func newSecret() string { return "writ_" + strings.ToLower(rand.Text()+rand.Text()) }

func issue(tx *store.Tx, t Token, life time.Duration, act Act) (Token, string) {
	secret := newSecret()
	if t.Kind == TokenSession || t.Kind == TokenOIDC {
		secret += "." + newSecret()
	}
	t.ID, t.Created, t.Expires = strings.ToLower(rand.Text()[:12]), tx.Now, time.Time{}
	if life != 0 {
		t.Expires = tx.Now.Add(life)
	}
	tx.Exec(`DELETE FROM tokens WHERE expires BETWEEN 1 AND ? AND (kind NOT IN `+ofPrograms+` OR expires < ?)`,
		tx.Now, tx.Now.Add(-keepExpired))
	tx.Exec(`INSERT INTO tokens VALUES (?, ?, ?, ?, ?, ?, ?, ?)`,
		t.ID, store.Digest([]byte(secret)), t.Kind, t.Name, t.Tier, t.Created, t.Expires, t.Runs)
	tx.Append(store.TypeToken, t.ID, struct {
		Act
		Token Token `json:"token"`
	}{act, t})
	return t, secret
}

func readTokens(t *store.Tx, where string, args ...any) []Token {
	return store.Collect(t, func(k *Token) []any {
		return []any{&k.ID, &k.Kind, &k.Name, &k.Tier, &k.Created, &k.Expires, &k.Runs}
	}, `SELECT id, kind, name, tier, created, expires, runs FROM tokens
		WHERE (expires = 0 OR expires > ?) AND `+where+` ORDER BY created, id`, append([]any{t.Now}, args...)...)
}

func bySecret(t *store.Tx, kind, secret string) (Token, error) {
	if found := readTokens(t, `digest = ? AND kind = ?`, store.Digest([]byte(secret)), kind); len(found) == 1 {
		return found[0], nil
	}
	for _, end := range store.Column[time.Time](t, `SELECT expires FROM tokens WHERE digest = ? AND kind = ?`,
		store.Digest([]byte(secret)), kind) {
		return Token{}, ExpiredError{end}
	}
	return Token{}, fmt.Errorf("%w: the token is unknown, used, revoked or expired", ErrNotFound)
}

// Token returns the token of this kind that has the secret, or [ErrNotFound].
func (l *Ledger) Token(ctx context.Context, kind, secret string) (Token, error) {
	return within(ctx, l.db().Read, func(t *store.Tx) (Token, error) { return bySecret(t, kind, secret) })
}

// SignIn spends a link's secret, and returns that of a session for the same person. A link that is not valid gives
// [ErrNotFound]. A session's secret is two independent parts joined by a dot, so that a browser can keep them apart.
func (l *Ledger) SignIn(ctx context.Context, link string, life time.Duration) (session string, err error) {
	if _, err := l.Token(ctx, TokenLink, link); err != nil { // a stranger's guesses take no write lock
		return "", err
	}
	err = l.db().Write(ctx, func(t *store.Tx) error {
		k, err := bySecret(t, TokenLink, link)
		if err == nil {
			t.Exec(`DELETE FROM tokens WHERE id = ?`, k.ID)
			_, session = issue(t, Token{Kind: TokenSession, Name: k.Name}, life, Act{By: k.Name, Note: "link " + k.ID})
		}
		return err
	})
	return session, err
}

// Tokens returns the tokens that are valid, oldest first.
func (l *Ledger) Tokens(ctx context.Context) ([]Token, error) {
	return read(ctx, l.db(), func(t *store.Tx) []Token { return readTokens(t, `TRUE`) })
}

// Revoke ends a token at once.
func (l *Ledger) Revoke(ctx context.Context, id string, act Act) error {
	return l.act(ctx, &act, func(t *store.Tx) error {
		if t.Change(`DELETE FROM tokens WHERE id = ?`, id) == 0 { // the id is not quoted, since people paste the secret
			return fmt.Errorf("%w: no token has that id; `writ token list` shows the ids", ErrNotFound)
		}
		t.Append(store.TypeRevoke, id, act)
		return nil
	})
}
