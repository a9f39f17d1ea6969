package app

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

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
	for _, s := range p.MCP.Servers {
		name := loginName(s.Name)
		if status := oauth.ReadStatus(name, s.OAuth.TokenFile); s.OAuth.IsSet() || !status.Granted.IsZero() {
			statuses[name] = status
		}
	}
	return statuses
}

// loginName tells an MCP server from the section of the same name.
func loginName(server string) string {
	if server == Mail || server == Calendar {
		return "mcp." + server
	}
	return server
}

// A Login is something that `writ login` signs in to.
type Login struct {
	Name    string
	Agent   string // who usually needs its origins
	Origins func() []string
}

// Login finds a section's account or an MCP server by its name, or says why there is none.
func (w *Wiring) Login(name string) (Login, error) {
	if account := w.accounts[name]; account != nil {
		return Login{name, Mail, func() []string { return []string{account.Origin()} }}, nil
	}
	servers, server := w.project.Servers(w.Ledger), strings.TrimPrefix(name, "mcp.")
	isSection := name == Mail || name == Calendar
	if isSection && (w.project.SignIns()[name] != oauth.Status{} || !slices.Contains(servers.Names(), name)) {
		return Login{}, cmp.Or(w.Faults[name], fmt.Errorf("writ.yaml has no %s.oauth: see docs/mail-providers.md", name))
	} else if !slices.Contains(servers.Names(), server) {
		return Login{}, fmt.Errorf("there is nothing named %.40q to sign in to: write mail, calendar, or the name of "+
			"a server under mcp.servers", name)
	}
	for _, s := range servers.SignIns() {
		if s.Name() == loginName(server) {
			return Login{s.Name(), "default", s.Origins}, nil
		}
	}
	return Login{}, cmp.Or(servers.Fault(server),
		fmt.Errorf("the server %s takes no sign-in, since it has a command or the header Authorization", server))
}

func (w *Wiring) login() ([]engine.Kind, error) {
	if w.project.Person == nil {
		return nil, nil
	}
	servers := w.project.Servers(w.Ledger).SignIns()
	return []engine.Kind{oauth.Kind(*w.project.Person, servers, slices.Collect(maps.Values(w.accounts))...)}, nil
}
