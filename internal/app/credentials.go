package app

import (
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/internal/config"
)

// keyring needs every secret, used or not: one that Writ does not know, it cannot keep out of the record.
func (p *Project) keyring() (*egress.Keyring, error) {
	held := make([]egress.Credential, len(p.Credentials))
	for i, c := range p.Credentials {
		secret, err := config.ReadSecret("secret", c.SecretEnv, c.SecretFile)
		if err == nil && secret == "" {
			err = errors.New("give either secret_env or secret_file")
		}
		if err != nil {
			return nil, fmt.Errorf("%s: credentials[%d]: %w", p.File, i, err)
		}
		held[i] = egress.Credential{Origin: c.Origin, Header: c.Header, Prefix: c.Prefix, Secret: secret}
	}
	keyring, err := egress.NewKeyring(held...)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", p.File, err)
	}
	if config.IsURL(p.Ledger) {
		c, _ := p.LedgerAt(p.Ledger)                                   // after an error here, no ledger opens
		if database, err := pgconn.ParseConfig(c.Source); err == nil { // which also reads PGPASSWORD and ~/.pgpass
			keyring.Hold("ledger", database.Password)
		}
	}
	return keyring, nil
}
