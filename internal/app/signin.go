package app

import (
	"errors"
	"maps"
	"slices"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/internal/adapters/oauth"
	"github.com/writ-engine/writ/internal/config"
)

// secret reads a secret and has it masked from now on, even if the rest of its section turns out to be faulty.
func (w *Wiring) secret(key, variable, path string) (string, error) {
	secret, err := config.ReadSecret(key, variable, path)
	w.keyring.Hold(key, secret)
	return secret, err
}

// tokens returns nil for a section that does not sign in with OAuth.
func (w *Wiring) tokens(section string, o config.OAuth, user string, c *egress.Client) (egress.TokenSource, error) {
	if !o.IsSet() {
		return nil, nil
	}
	secret, err := w.secret(section+".oauth.client_secret", o.ClientSecretEnv, o.ClientSecretFile)
	if err != nil {
		return nil, err
	}
	account, err := oauth.New(oauth.Config{
		Name: section, Provider: o.Provider, ClientID: o.ClientID, ClientSecret: secret, Tenant: o.Tenant,
		AuthURL: o.AuthURL, TokenURL: o.TokenURL, Scopes: o.Scopes, User: user, TokenFile: o.TokenFile,
	}, c)
	if err != nil {
		return nil, err
	}
	w.accounts[section] = account
	return account, nil
}

// Account returns a section's OAuth account, or nil if it has none that works.
func (w *Wiring) Account(section string) *oauth.Account { return w.accounts[section] }

// SignIn says why a section's OAuth account needs a person, if it does.
func (w *Wiring) SignIn(section string) error {
	if account := w.accounts[section]; account != nil && account.Status().Problem != "" {
		return errors.New(account.Status().Problem)
	}
	return nil
}

// SignIns says how each section's OAuth account stands. It reads no other secret, and needs no bundle.
func (p *Project) SignIns() map[string]oauth.Status {
	statuses := map[string]oauth.Status{}
	for section, o := range map[string]config.OAuth{Mail: p.Mail.OAuth, Calendar: p.Calendar.OAuth} {
		if o.IsSet() {
			statuses[section] = oauth.ReadStatus(section, o.TokenFile)
		}
	}
	return statuses
}

func (w *Wiring) login() ([]engine.Kind, error) {
	if w.project.Person == nil {
		return nil, nil
	}
	return []engine.Kind{oauth.Kind(*w.project.Person, slices.Collect(maps.Values(w.accounts))...)}, nil
}
