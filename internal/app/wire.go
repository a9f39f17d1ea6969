package app

import (
	"context"
	"crypto/x509"
	"fmt"
	"slices"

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
	keyring, err := p.keyring()
	if err != nil {
		return nil, err
	}
	w := p.wire(bundle, keyring, l)
	p.wired.Store(w)
	return w, nil
}

func (p *Project) wire(bundle *policy.Bundle, keyring *egress.Keyring, l *ledger.Ledger) *Wiring {
	w := &Wiring{
		Config: engine.Config{Bundle: bundle, Ledger: l, Keyring: keyring}, Faults: map[string]error{},
		project: p, keyring: keyring, plain: &egress.Client{Keyring: keyring, Dialer: p.Dialer},
		accounts: map[string]*oauth.Account{},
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

// client makes a section's connections, and trusts its authority besides the system's.
func (w *Wiring) client(section, caFile string) (*egress.Client, error) {
	client := &egress.Client{Keyring: w.keyring, Dialer: w.project.Dialer}
	pem, err := config.ReadText(section+".ca_file", caFile)
	if pem == "" {
		return client, err
	}
	if client.RootCAs, err = x509.SystemCertPool(); err != nil {
		return nil, fmt.Errorf("%s.ca_file: the system's authorities: %w", section, err)
	}
	if !client.RootCAs.AppendCertsFromPEM([]byte(pem)) {
		return nil, fmt.Errorf("%s.ca_file: %s holds no certificate: export it as PEM", section, caFile)
	}
	return client, nil
}
