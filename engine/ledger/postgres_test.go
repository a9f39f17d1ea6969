//go:build postgres

package ledger_test

import (
	"crypto/rand"
	"net/url"
	"strings"
	"testing"

	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

func TestAWrongURLNamesItsFault(t *testing.T) {
	source := enginetest.Source(t)
	database, _, _ := strings.Cut(source, "?")
	for wrong, want := range map[string]string{
		database + "?search_path=nowhere":                    "schema is not there",
		database + "_nowhere":                                "database or schema is not there",
		strings.Replace(source, "://", "://nobody_", 1):      "refuses the user",
		source + "&sslmode=verify-full&sslrootcert=/no/file": "/no/file",
		source + "&sslmode=require":                          "turn TLS on",
	} {
		_, err := ledger.Open(t.Context(), ledger.Config{Source: wrong})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", wrong, err, want)
		}
	}
	if tables := enginetest.Tables(t, source); len(tables) > 0 {
		t.Errorf("it made %v", tables)
	}
}

func TestASchemaWithTheUsersNameHidesNoLedger(t *testing.T) {
	server, _, _ := strings.Cut(enginetest.Source(t), "?")
	u, err := url.Parse(server)
	enginetest.Must(t, err)
	u.Path = "test_" + strings.ToLower(rand.Text())
	enginetest.Exec(t, server, `CREATE DATABASE `+u.Path)
	defer enginetest.Exec(t, server, `DROP DATABASE `+u.Path+` WITH (FORCE)`)
	open := func() *ledger.Ledger {
		l, err := ledger.Open(t.Context(), ledger.Config{Source: u.String()})
		enginetest.Must(t, err)
		t.Cleanup(func() { _ = l.Close() })
		return l
	}
	enginetest.Must(t, open().Stop(t.Context(), ledger.Act{}))
	enginetest.Exec(t, u.String(), `CREATE SCHEMA AUTHORIZATION CURRENT_USER`)
	if stopped, err := open().Stopped(t.Context()); !stopped {
		t.Errorf("the next process found another ledger: %v", err)
	}
}
