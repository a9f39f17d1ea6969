//go:build postgres

package enginetest

import (
	"crypto/rand"
	"os"
	"strings"
	"testing"
)

// Source names a new ledger: a schema in the database of WRIT_TEST_POSTGRES, which lasts as long as the test.
func Source(t testing.TB) string {
	t.Helper()
	database, schema := os.Getenv("WRIT_TEST_POSTGRES"), "test_"+strings.ToLower(rand.Text())
	if !IsPostgres(database) || strings.Contains(database, "?") {
		t.Fatal("set WRIT_TEST_POSTGRES to postgres://USER@HOST:PORT/DATABASE, as .ci/run does")
	}
	Exec(t, database, `CREATE SCHEMA `+schema)
	t.Cleanup(func() { Exec(t, database, `DROP SCHEMA `+schema+` CASCADE`) })
	return database + "?search_path=" + schema
}
