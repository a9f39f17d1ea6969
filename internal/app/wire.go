package app

import (
	"context"
	"crypto/x509"
	"fmt"
	"maps"
	"slices"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/adapters/model"
	"github.com/writ-engine/writ/adapters/search"
	"github.com/writ-engine/writ/adapters/web"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/engine/policy"
	"github.com/writ-engine/writ/internal/adapters/oauth"
	"github.com/writ-engine/writ/internal/config"
)

// A Wiring is all that an engine is made of, with every kind. The kinds of a section that is absent or faulty deny each
// action, and say why.
type Wiring struct {
	engine.Config
	Faults   map[string]error // by section; one that is absent and optional has none
	Contacts int

	project  *Project
	keyring  *egress.Keyring
	accounts map[string]*oauth.Account // by section
}

// The sections that can have a fault.
const (
	Model    = "model"
	Mail     = "mail"
	Contacts = "contacts"
	Calendar = "calendar"
	Search   = "search"
	Moltbook = "moltbook"
	Notices  = "notices"
)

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
	client := &egress.Client{Keyring: keyring, Dialer: p.Dialer}
	w := &Wiring{
		Config: engine.Config{Bundle: bundle, Ledger: l, Keyring: keyring, Kinds: web.Kinds(client)},
		Faults: map[string]error{}, project: p, keyring: keyring, accounts: map[string]*oauth.Account{},
	}

	var kinds []engine.Kind
	var err error
	c := p.Model
	if c.JudgePrompt, err = readPrompt("judge", p.Prompts.Judge); err == nil {
		kinds, err = model.Kinds(c, client)
	}
	w.add(Model, kinds, err, action.ModelInspect, action.ModelGenerate, action.ModelJudge)

	kinds, err = w.mail()
	w.add(Mail, kinds, err, action.MailList, action.MailFile, action.MailRead, action.MailAdmit, action.MailMute,
		action.MailSend, action.MailCheck)
	w.addressBook()

	kinds, err = w.calendar()
	if w.add(Calendar, kinds, err, action.CalendarFreeBusy); !p.HasCalendar() {
		delete(w.Faults, Calendar)
	}
	kinds, err = search.Kinds(p.Search, client)
	if w.add(Search, kinds, err, action.WebSearch); !p.HasSearch() {
		delete(w.Faults, Search)
	}
	w.moltbook(client)
	if p.HasNotices() {
		kinds, err = w.notices()
		w.add(Notices, kinds, err, action.NoticeSend)
	}
	w.Kinds = append(w.Kinds, p.Servers(l).Kind(w.Describer(), keyring))
	if p.Person != nil {
		w.Kinds = append(w.Kinds, oauth.Kind(*p.Person, slices.Collect(maps.Values(w.accounts))...))
	}
	return w
}

// add takes a section's kinds, or else its fault, for which the named kinds then stand.
func (w *Wiring) add(section string, kinds []engine.Kind, err error, names ...string) {
	if w.Kinds = append(w.Kinds, kinds...); err == nil {
		return
	}
	w.Faults[section] = fmt.Errorf("%s: %w", w.project.Source, err)
	for _, name := range names {
		w.Kinds = append(w.Kinds, engine.Kind{Name: name, Schema: "{}", Adapter: faulty{w.Faults[section]}})
	}
}

// idle makes the adapters of these kinds describe as they do, and do nothing.
func (w *Wiring) idle(names ...string) {
	for i, k := range w.Kinds {
		if slices.Contains(names, k.Name) {
			w.Kinds[i].Adapter = idle{k.Adapter}
		}
	}
}

type idle struct{ engine.Adapter }

func (idle) Execute(context.Context, engine.Permit) (engine.Result, error) {
	return engine.Result{}, nil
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

// faulty stands in for the adapter of a section that cannot be used.
type faulty struct{ err error }

func (f faulty) Describe(context.Context, action.Action) (engine.Effect, error) {
	return engine.Effect{}, f.err
}

func (f faulty) Execute(context.Context, engine.Permit) (engine.Result, error) {
	return engine.Result{}, f.err
}
