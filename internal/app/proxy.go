package app

import (
	"context"
	"errors"
	"fmt"
	"net/url"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/internal/config"
	"github.com/writ-engine/writ/internal/ingress/proxy"
)

// Proxy returns the way out of one sandbox. It follows each change of the bundle and the secrets.
func (v *Live) Proxy(o proxy.Options) (*proxy.Proxy, error) {
	return proxy.New(v.Ledger, func(ctx context.Context) (engine.Config, *egress.Client, error) {
		w, err := v.Wiring(ctx)
		if err != nil {
			return engine.Config{}, nil, err
		}
		return w.Config, w.plain, nil
	}, o)
}

// upstream returns the corporate proxy that writ.yaml names, with its password, or nil.
func (p *Project) upstream() (*url.URL, error) {
	section := p.Proxy
	if section.Upstream == "" {
		return nil, nil
	}
	u, err := url.Parse(section.Upstream)
	if err != nil || u.Scheme != "http" || u.Hostname() == "" || u.User != nil || len(u.RequestURI()) > 1 {
		return nil, errors.New("proxy.upstream: write http://HOST:PORT, with a name in proxy.user and its password in " +
			"proxy.password_file or proxy.password_env")
	}
	password, err := config.ReadSecret("password", section.PasswordEnv, section.PasswordFile)
	if err != nil {
		return nil, fmt.Errorf("proxy: %w", err)
	} else if section.User != "" {
		u.User = url.UserPassword(section.User, password)
	}
	return u, nil
}
