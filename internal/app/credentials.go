package app

import (
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/internal/config"
)

// keyring needs every secret, used or not: one that Writ does not know, it cannot keep out of the record. Only a
// sandbox's variable may be unset where none is started, or a hook would block all work in a host that lacks it.
func (p *Project) keyring(forSandbox bool) (*egress.Keyring, error) {
	var held []egress.Credential
	passwords := map[string]string{}
	for i, c := range p.Credentials {
		unset := c.SandboxEnv != "" && c.SecretEnv != "" && c.SecretFile == "" && os.Getenv(c.SecretEnv) == ""
		if unset && !forSandbox {
			continue
		}
		secret, err := config.ReadSecret("secret", c.SecretEnv, c.SecretFile)
		if unset && variableName.MatchString(c.SandboxEnv) { // the sandbox is told this name, so it is no secret
			err = fmt.Errorf("%w, or take out this entry, which gives the sandbox %s", err, c.SandboxEnv)
		} else if err == nil && secret == "" {
			err = errors.New("give either secret_env or secret_file")
		} else if err == nil && c.User != "" {
			err = checkBasic(c.User, c.Prefix, secret)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: credentials[%d]: %w", p.File, i, err)
		}
		credential := egress.Credential{Origin: c.Origin, Header: c.Header, Prefix: c.Prefix, Secret: secret}
		if c.User != "" {
			passwords[fmt.Sprint("credential ", i)] = secret
			credential.Prefix, credential.Secret = "Basic ", base64.StdEncoding.EncodeToString([]byte(c.User+":"+secret))
		}
		held = append(held, credential)
	}
	keyring, err := egress.NewKeyring(held...)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", p.File, err)
	}
	for name, password := range passwords { // so that it is masked in both forms
		keyring.Hold(name, password)
	}
	if config.IsURL(p.Ledger) {
		c, _ := p.LedgerAt(p.Ledger)                                   // after an error here, no ledger opens
		if database, err := pgconn.ParseConfig(c.Source); err == nil { // which also reads PGPASSWORD and ~/.pgpass
			keyring.Hold("ledger", database.Password)
		}
	}
	return keyring, nil
}

// CheckSandboxSecrets returns the error that `writ exec` would give here for a secret that it cannot read.
func (p *Project) CheckSandboxSecrets() error {
	_, err := p.keyring(true)
	return err
}

func checkBasic(user, prefix, password string) error {
	switch {
	case prefix != "":
		return errors.New("give either user, for the Basic scheme, or prefix")
	case strings.Contains(user, ":"):
		return errors.New("user has a colon: write only the name there, and give the password as the secret")
	case len(password) < engine.ShortSecret:
		return fmt.Errorf("the secret is shorter than %d bytes", engine.ShortSecret)
	}
	return nil
}
