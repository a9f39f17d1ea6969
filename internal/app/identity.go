package app

import (
	"context"
	"crypto/tls"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/writ-engine/writ/engine/policy"
	"github.com/writ-engine/writ/internal/config"
	"github.com/writ-engine/writ/internal/operator/identity"
)

// Identity returns the console's registration with its identity provider. It connects to nothing.
func (p *Project) Identity() (c identity.Config, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s: console.oidc: %w", p.Source, err)
		}
	}()
	section := p.Console.OIDC
	c = identity.Config{
		Issuer: section.Issuer, ClientID: section.ClientID, RedirectURL: p.ConsoleURL() + identity.CallbackPath,
	}
	if c.ClientSecret, err = p.clientSecret(); err != nil {
		return c, err
	}
	upstream, err := p.upstream()
	if err != nil {
		return c, err
	}
	pool, err := authorities("proxy", p.Proxy.CAFile, nil)
	if err == nil {
		pool, err = authorities("console.oidc", section.CAFile, pool)
	}
	if err != nil {
		return c, err
	}
	c.Client = &http.Client{
		Timeout:       8 * time.Second,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			TLSClientConfig: &tls.Config{RootCAs: pool, MinVersion: tls.VersionTLS12}, DisableKeepAlives: true,
			Proxy: func(r *http.Request) (through *url.URL, _ error) {
				if !identity.IsLocal(r.URL) {
					through = upstream
				}
				return through, nil
			},
		},
	}
	return c, c.Check()
}

func (p *Project) clientSecret() (string, error) {
	return config.ReadSecret("client_secret", p.Console.OIDC.ClientSecretEnv, p.Console.OIDC.ClientSecretFile)
}

// BundleInForce returns it also while no engine can be wired, as when a secret cannot be read.
func (v *Live) BundleInForce(ctx context.Context) (*policy.Bundle, error) {
	if w, err := v.Wiring(ctx); err == nil {
		return w.Bundle, nil
	}
	return v.LoadBundle(ctx, v.Ledger)
}
