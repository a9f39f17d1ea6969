package app

import (
	"context"
	"crypto/x509"
	"fmt"
	"slices"
	"sync"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/engine/policy"
	"github.com/writ-engine/writ/internal/adapters/oauth"
	"github.com/writ-engine/writ/internal/adapters/stub"
	"github.com/writ-engine/writ/internal/config"
	"github.com/writ-engine/writ/internal/kinds"
)

// A Wiring is all that an engine is made of, with every kind. The kinds of a section that is absent or faulty deny each
// action, and say why.
type Wiring struct {
	engine.Config
	Faults   map[string]error // by section; one that is absent and optional has none
	Contacts int

	project  *Project
	keyring  *egress.Keyring
	plain    *egress.Client            // for a section that names no authority of its own
	accounts map[string]*oauth.Account // by section

	toolCallers sync.Map // by agent, what [Live.MayCallTools] has found
}

// Engine wires an engine.
func (p *Project) Engine(ctx context.Context, l *ledger.Ledger) (*engine.Engine, error) {
	w, err := p.Wire(ctx, l)
	if err != nil {
		return nil, err
	}
	return engine.New(w.Config)
}

// Wire loads the bundle and the secrets, and checks every section. It connects to nothing.
func (p *Project) Wire(ctx context.Context, l *ledger.Ledger) (*Wiring, error) {
	bundle, err := p.LoadBundle(ctx, l)
	if err != nil {
		return nil, err
	}
	keyring, err := p.keyring(false)
	if err != nil {
		return nil, err
	}
	upstream, err := p.upstream()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", p.Source, err)
	}
	plain := &egress.Client{Keyring: keyring, Dialer: p.Dialer}
	if plain.Dialer.Upstream = upstream; upstream != nil {
		password, _ := upstream.User.Password()
		keyring.Hold("proxy", password)
	}
	if secret, _ := p.clientSecret(); secret != "" { // only the console needs it, and reports a fault
		keyring.Hold("console.oidc", secret)
	}
	if plain.RootCAs, err = authorities("proxy", p.Proxy.CAFile, nil); err != nil {
		return nil, fmt.Errorf("%s: %w", p.Source, err)
	}
	w := p.wire(bundle, plain, l)
	p.wired.Store(w)
	return w, nil
}

func (p *Project) wire(bundle *policy.Bundle, plain *egress.Client, l *ledger.Ledger) *Wiring {
	w := &Wiring{
		Config: engine.Config{Bundle: bundle, Ledger: l, Keyring: plain.Keyring}, Faults: map[string]error{},
		project: p, keyring: plain.Keyring, plain: plain, accounts: map[string]*oauth.Account{},
	}
	for _, s := range services {
		wired, err := s.wire(w)
		w.Kinds = append(w.Kinds, wired...)
		if err == nil {
			continue
		}
		fault := fmt.Errorf("%s: %w", p.Source, err)
		if s.configured == nil || s.configured(&p.Config) {
			w.Faults[s.section] = fault
		}
		faulty := stub.Adapter(func(context.Context, action.Action) (engine.Effect, error) { return engine.Effect{}, fault })
		for _, k := range kinds.All {
			if k.Section == s.section && !slices.ContainsFunc(wired, func(e engine.Kind) bool { return e.Name == k.Name }) {
				w.Kinds = append(w.Kinds, engine.Kind{Name: k.Name, Schema: "{}", Adapter: faulty})
			}
		}
	}
	return w
}

// client makes a section's connections, and trusts its authority besides the others.
func (w *Wiring) client(section, caFile string) (_ *egress.Client, err error) {
	client := *w.plain
	client.RootCAs, err = authorities(section, caFile, client.RootCAs)
	return &client, err
}

// authorities adds a section's to a pool, where nil stands for the system's.
func authorities(section, caFile string, pool *x509.CertPool) (*x509.CertPool, error) {
	pem, err := config.ReadText(section+".ca_file", caFile)
	if pem == "" {
		return pool, err
	}
	if pool != nil {
		pool = pool.Clone()
	} else if pool, err = x509.SystemCertPool(); err != nil {
		return nil, fmt.Errorf("%s.ca_file: the system's authorities: %w", section, err)
	}
	if !pool.AppendCertsFromPEM([]byte(pem)) {
		return nil, fmt.Errorf("%s.ca_file: %s holds no certificate: export it as PEM", section, caFile)
	}
	return pool, nil
}
