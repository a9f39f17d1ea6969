package oauth

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/writ-engine/writ/internal/lazyregexp"
)

// Config is an oauth block of writ.yaml, with its secret read and its path resolved.
type Config struct {
	Name                   string // "mail" or "calendar": the block's section, which picks the provider's scopes
	Provider               string // "google" or "microsoft"; may be empty if both URLs and Scopes are given
	ClientID, ClientSecret string // the secret is optional
	Tenant                 string // for "microsoft" only; when empty, "common"
	AuthURL, TokenURL      string // in place of the provider's; https, or http to loopback
	Scopes                 []string
	User                   string // the address to suggest on the sign-in page
	TokenFile              string
}

// A provider is all that differs between authorization servers.
type provider struct {
	authURL, tokenURL string
	scopes            []string
	google, microsoft bool
}

var defaultScopes = map[string][]string{
	"google mail":     {"https://mail.google.com/"},
	"google calendar": {"https://www.googleapis.com/auth/calendar.freebusy"},
	"microsoft mail": {
		"https://outlook.office.com/IMAP.AccessAsUser.All", "https://outlook.office.com/SMTP.Send", "offline_access",
	},
}

var tenantName = lazyregexp.New(`^[A-Za-z0-9][A-Za-z0-9.-]*$`)

func (c Config) provider() (provider, error) {
	p := provider{google: c.Provider == "google", microsoft: c.Provider == "microsoft"}
	switch {
	case p.google:
		p.authURL = "https://accounts.google.com/o/oauth2/v2/auth"
		p.tokenURL = "https://oauth2.googleapis.com/token"
	case p.microsoft:
		root := "https://login.microsoftonline.com/" + cmp.Or(c.Tenant, "common") + "/oauth2/v2.0"
		p.authURL, p.tokenURL = root+"/authorize", root+"/token"
	case c.Provider != "":
		return p, fmt.Errorf("provider is %.40q: write google or microsoft, or leave it out and give "+
			"auth_url, token_url and scopes", c.Provider)
	case c.AuthURL == "" || c.TokenURL == "" || len(c.Scopes) == 0:
		return p, errors.New("give a provider (google or microsoft), or all of auth_url, token_url and scopes")
	}
	p.authURL, p.tokenURL = cmp.Or(c.AuthURL, p.authURL), cmp.Or(c.TokenURL, p.tokenURL)
	p.scopes = strings.Fields(strings.Join(c.Scopes, " "))
	if len(p.scopes) == 0 {
		p.scopes = defaultScopes[c.Provider+" "+c.Name]
	}
	switch {
	case c.ClientID == "":
		return p, errors.New("client_id is empty: register a client with the provider, as docs/mail-providers.md describes")
	case c.TokenFile == "":
		return p, errors.New("token_file is empty: name a file, or leave the key out")
	case c.Tenant != "" && !p.microsoft:
		return p, errors.New("tenant is for the provider microsoft only: take it out")
	case c.Tenant != "" && !tenantName.MatchString(c.Tenant):
		return p, fmt.Errorf("tenant is %.80q: write the directory's ID or domain, or common", c.Tenant)
	case len(p.scopes) == 0 && p.microsoft && c.Name == "calendar":
		return p, errors.New("microsoft has no calendar scope that Writ can use, since it offers no CalDAV: " +
			"publish the calendar as an ICS link, and take the oauth block out")
	case len(p.scopes) == 0:
		return p, errors.New("scopes is empty: list those that the server needs")
	}
	return p, cmp.Or(checkURL("auth_url", p.authURL), checkURL("token_url", p.tokenURL))
}

func checkURL(key, rawURL string) error {
	u, err := url.Parse(rawURL)
	if err != nil || u.Hostname() == "" || u.User != nil || u.Fragment != "" {
		return fmt.Errorf("%s must be a URL such as https://id.example.com/path, without user info or a fragment", key)
	}
	addr, _ := netip.ParseAddr(u.Hostname()) // a name gives the zero Addr, which is not loopback
	if u.Scheme == "https" || u.Scheme == "http" && (addr.IsLoopback() || u.Hostname() == "localhost") {
		return nil
	}
	return fmt.Errorf("%s must begin with https://, or with http:// and a loopback address", key)
}

// These ask for a refresh token or an identity and open no mailbox. Answers leave them out or rename them.
var unechoedScopes = []string{"offline_access", "openid", "profile", "email"}

// missingScopes returns the scopes that were asked for and not granted. An answer that names none grants them all.
func (p provider) missingScopes(granted string) []string {
	return slices.DeleteFunc(slices.Clone(p.scopes), func(asked string) bool {
		return granted == "" || slices.Contains(unechoedScopes, asked) ||
			slices.ContainsFunc(strings.Fields(granted), func(got string) bool {
				// Microsoft's resources have several names, and its scopes no fixed letter case.
				return got == asked || p.microsoft && strings.EqualFold(path.Base(got), path.Base(asked))
			})
	})
}
