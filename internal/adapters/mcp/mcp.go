package mcp

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/adapters/oauth"
	"github.com/writ-engine/writ/internal/secret"
)

const (
	defaultTimeout      = time.Minute
	defaultStartTimeout = 30 * time.Second
	maxMessage          = 16 << 20 // bytes of one message from a server
)

// A Config is one server, with either a Command or a URL.
type Config struct {
	Name  string
	Fault error // why it cannot be used

	Command string
	Args    []string
	Dir     string
	Env     []string // NAME=value, besides the few variables that every child gets

	URL     string
	Origin  string // of the URL
	Header  http.Header
	RootCAs *x509.CertPool
	Dialer  egress.Dialer
	SignIn  *oauth.Server // nil if the headers have the credential

	Timeout      time.Duration // for a call
	StartTimeout time.Duration // until it has first listed its tools
}

// folders returns those that a child's arguments name. A server of files takes a relative path to be in one of them.
func (c Config) folders() (all []string) {
	for _, arg := range c.Args {
		if _, value, isFlag := strings.Cut(arg, "="); isFlag {
			arg = value
		}
		if rest, inHome := strings.CutPrefix(arg+"/", "~/"); inHome {
			arg = filepath.Join(os.Getenv("HOME"), rest)
		} else if !filepath.IsAbs(arg) {
			arg = filepath.Join(c.Dir, arg)
		}
		info, err := os.Stat(arg) //nolint:gosec // the operator wrote the arguments
		if err == nil && info.IsDir() && arg != c.Dir {
			all = append(all, arg)
		}
	}
	return all
}

// A Pool is the servers of one process. It outlives engines, and it is safe for concurrent use.
type Pool struct {
	servers []*server
	secrets secret.Set // kept out of what does not pass through the engine: definitions, logs and errors
	ledger  *ledger.Ledger
	log     *zap.Logger

	open    context.Context
	close   context.CancelFunc
	running sync.WaitGroup // of sessions
}

// New starts nothing. The secrets are those in the servers' configuration.
func New(servers []Config, secrets []string, l *ledger.Ledger, log *zap.Logger) *Pool {
	p := &Pool{secrets: spellings(secrets), ledger: l, log: log}
	p.open, p.close = context.WithCancel(context.Background())
	for _, c := range servers {
		c.Timeout, c.StartTimeout = cmp.Or(c.Timeout, defaultTimeout), cmp.Or(c.StartTimeout, defaultStartTimeout)
		p.servers = append(p.servers, &server{Config: c, pool: p, turn: make(chan struct{}, 1)})
	}
	return p
}

// SignIns returns those of the servers that can have one.
func (p *Pool) SignIns() (all []*oauth.Server) {
	for _, s := range p.servers {
		if s.SignIn != nil && s.Fault == nil {
			all = append(all, s.SignIn)
		}
	}
	return all
}

// known adds the tokens of the sign-ins to the secrets.
func (p *Pool) known() secret.Set {
	var tokens []string
	for _, s := range p.SignIns() {
		tokens = append(tokens, s.Secrets()...)
	}
	if tokens == nil {
		return p.secrets
	}
	return secret.NewSet(slices.Concat(p.secrets, spellings(tokens))...)
}

// Fault says why a server cannot be used, if it cannot.
func (p *Pool) Fault(name string) error {
	_, err := p.server(name)
	return err
}

// Names returns the servers' names, in the order of the configuration.
func (p *Pool) Names() (names []string) {
	for _, s := range p.servers {
		names = append(names, s.Name)
	}
	return names
}

// Close ends every server, and returns when they are gone.
func (p *Pool) Close() {
	p.close()
	for _, s := range p.servers { // a start that is under way ends first, and no other begins
		s.turn <- struct{}{}
		<-s.turn
	}
	p.running.Wait()
}

func (p *Pool) server(name string) (*server, error) {
	i := slices.IndexFunc(p.servers, func(s *server) bool { return s.Name == name })
	switch {
	case len(p.servers) == 0:
		return nil, fmt.Errorf("there is no server %.80q: add it under mcp.servers in writ.yaml", name)
	case i < 0:
		return nil, fmt.Errorf("there is no server %.80q: writ.yaml has %s", name, strings.Join(p.Names(), ", "))
	}
	return p.servers[i], p.servers[i].Fault
}

// A Listing is what one server has.
type Listing struct {
	Tools        []Tool   // in the order of their names
	Instructions Tool     // the server's own, which are pinned as a tool is
	Skipped      []string // why each of the others cannot be offered
}

// CheckSettings returns an error for each tool whose entry in the settings does not fit it. Calls of those are refused.
func (l Listing) CheckSettings(ctx context.Context, server string, d Describer) error {
	var errs []error
	for _, t := range l.Tools {
		errs = append(errs, d.CheckRecipients(ctx, server, t.Name, t.Offer.InputSchema))
	}
	return errors.Join(errs...)
}

// List starts a server if need be, and returns its tools. It asks the server anew after a minute, or after a change.
func (p *Pool) List(ctx context.Context, name string) (Listing, error) {
	s, err := p.server(name)
	if err != nil {
		return Listing{}, err
	}
	_, listing, err := s.ready(ctx, time.Minute)
	if err != nil {
		return Listing{}, err
	}
	pins, err := p.ledger.Pins(ctx, name, "")
	listing.Tools = slices.Clone(listing.Tools)
	for i, t := range listing.Tools {
		listing.Tools[i].Withheld = !slices.ContainsFunc(pins, t.matches)
	}
	listing.Instructions.Withheld = !slices.ContainsFunc(pins, listing.Instructions.matches)
	return listing, err
}
