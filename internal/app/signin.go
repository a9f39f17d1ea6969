package app

import (
	"errors"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/internal/adapters/oauth"
)

type oauthSection struct {
	Provider, Tenant string
	ClientID         string `mapstructure:"client_id"`
	ClientSecretEnv  string `mapstructure:"client_secret_env"`
	ClientSecretFile string `mapstructure:"client_secret_file"`
	TokenFile        string `mapstructure:"token_file"`
	AuthURL          string `mapstructure:"auth_url"`
	TokenURL         string `mapstructure:"token_url"`
	Scopes           []string
}

// set leaves out TokenFile, which has a default.
func (o oauthSection) set() bool {
	return o.Provider+o.Tenant+o.ClientID+o.ClientSecretEnv+o.ClientSecretFile+o.AuthURL+o.TokenURL != "" ||
		len(o.Scopes) > 0
}

// secret reads a secret and has it masked from now on, even if the rest of its section turns out to be faulty.
func (w *Wiring) secret(key, variable, path string) (string, error) {
	secret, err := readSecret(key, variable, path)
	w.keyring.Hold(key, secret)
	return secret, err
}

// tokens returns nil for a section that does not sign in with OAuth.
func (w *Wiring) tokens(section string, o oauthSection, user string, c *egress.Client) (egress.TokenSource, error) {
	if !o.set() {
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
	for section, o := range map[string]oauthSection{Mail: p.Mail.OAuth, Calendar: p.Calendar.OAuth} {
		if o.set() {
			statuses[section] = oauth.ReadStatus(section, o.TokenFile)
		}
	}
	return statuses
}
