package app

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/config"
)

// OpenLedger needs nothing but the ledger's own keys, so it works while the bundle is broken. It never makes a ledger,
// since a new one has no stop, limit or key in force. Where there is none, its error wraps [ledger.ErrNotFound].
func (p *Project) OpenLedger(ctx context.Context) (*ledger.Ledger, error) {
	c, err := p.LedgerAt(p.Ledger)
	if err != nil {
		return nil, err
	}
	c.Existing = true
	l, err := ledger.Open(ctx, c)
	return l, p.aboutLedger(err)
}

// CreateLedger makes the project's ledger unless it is there, and reports whether it did.
func (p *Project) CreateLedger(ctx context.Context) (made bool, err error) {
	l, err := p.OpenLedger(ctx)
	made = errors.Is(err, ledger.ErrNotFound)
	if made {
		c, _ := p.LedgerAt(p.Ledger) // OpenLedger has checked it
		l, err = ledger.Open(ctx, c)
	}
	if err != nil {
		return false, err
	}
	return made, l.Close()
}

// Stop turns the kill switch on, even if the ledger cannot be opened.
func (p *Project) Stop(ctx context.Context, act ledger.Act) error {
	c, err := p.LedgerAt(p.Ledger)
	if err != nil {
		return err
	}
	return p.aboutLedger(ledger.StopAt(ctx, c, act))
}

func (p *Project) aboutLedger(err error) error {
	if errors.Is(err, ledger.ErrNotFound) {
		return noLedgerError(p.LedgerName())
	}
	return err
}

type noLedgerError string

func (noLedgerError) Unwrap() error { return ledger.ErrNotFound }

func (name noLedgerError) Error() string {
	return "there is no ledger at " + string(name) + ": check --config, and `ledger:` in writ.yaml. " +
		"If it is lost, put it back or run `writ ledger restore`. " +
		"To start without any earlier stop, limit or key, run `writ ledger create`"
}

// LedgerName returns the ledger's source without its password.
func (p *Project) LedgerName() string { return ledger.Config{Source: p.Ledger}.String() }

// LedgerAt says how this project opens a source: a file with its own clock, and a database with its password.
func (p *Project) LedgerAt(source string) (ledger.Config, error) {
	if !config.IsURL(source) {
		return ledger.Config{Source: source, Now: p.Now, Mask: p.maskNote}, nil
	}
	u, err := url.Parse(source)
	if err != nil {
		return ledger.Config{Source: source}, nil //nolint:nilerr // the ledger says so, without the password
	}
	if passwordIn(source) != "" && source != os.Getenv("WRIT_LEDGER") {
		return ledger.Config{}, errors.New("the ledger's URL has a password, which others could read there: " +
			"take it out, and write ledger_password_file or ledger_password_env in writ.yaml")
	}
	password, err := p.ledgerPassword()
	if err != nil {
		return ledger.Config{}, fmt.Errorf("%s: %w", p.Source, err)
	} else if password != "" {
		escaped := strings.ReplaceAll(url.QueryEscape(password), "+", "%20")
		u.RawQuery = strings.TrimPrefix(u.RawQuery+"&password="+escaped, "&")
	}
	return ledger.Config{Source: u.String(), StateDir: p.Beside("state"), Mask: p.maskNote}, nil
}

// Destination is [Project.LedgerAt] for where a ledger is to move. A path becomes absolute, so that it means the same
// in writ.yaml. Its folder must be there, since it may well be a URL without its beginning.
func (p *Project) Destination(source string) (ledger.Config, error) {
	if !config.IsURL(source) {
		path, err := filepath.Abs(source)
		if _, missing := os.Stat(filepath.Dir(path)); err != nil || missing != nil {
			return ledger.Config{}, errors.New("name a new file in a folder that is there, or a postgres:// URL")
		}
		source = path
	}
	return p.LedgerAt(source)
}

func (p *Project) ledgerPassword() (string, error) {
	return config.ReadSecret("ledger_password", p.LedgerPasswordEnv, p.LedgerPasswordFile)
}

func passwordIn(source string) string {
	u, err := url.Parse(source)
	if err != nil {
		return ""
	}
	if password, _ := u.User.Password(); password != "" {
		return password
	}
	return u.Query().Get("password")
}
