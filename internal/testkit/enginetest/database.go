package enginetest

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"       // the drivers of Connect
	_ "github.com/ncruces/go-sqlite3/driver" // as well
)

// IsPostgres tells the two kinds of source apart.
func IsPostgres(source string) bool { return strings.HasPrefix(source, "postgres://") }

// PostgresSource names a new ledger: a schema in the database of WRIT_TEST_POSTGRES, which lasts as long as the test.
func PostgresSource(t testing.TB) string {
	t.Helper()
	database, schema := os.Getenv("WRIT_TEST_POSTGRES"), "test_"+strings.ToLower(rand.Text())
	if !IsPostgres(database) || strings.Contains(database, "?") {
		t.Fatal("set WRIT_TEST_POSTGRES to postgres://USER@HOST:PORT/DATABASE, as .ci/run does")
	}
	Exec(t, database, `CREATE SCHEMA `+schema)
	t.Cleanup(func() { Exec(t, database, `DROP SCHEMA `+schema+` CASCADE`) })
	return database + "?search_path=" + schema
}

// Connect opens a ledger's database behind the engine's back.
func Connect(t testing.TB, source string) *sql.DB {
	t.Helper()
	driver := "pgx"
	if !IsPostgres(source) {
		driver, source = "sqlite3", "file:"+source
	}
	db, err := sql.Open(driver, source)
	Must(t, err)
	return db
}

// Exec runs statements there.
func Exec(t testing.TB, source, statements string) {
	t.Helper()
	db := Connect(t, source)
	defer db.Close()
	_, err := db.ExecContext(context.WithoutCancel(t.Context()), statements)
	Must(t, err)
}

// Query returns each row of a query there, as its values with spaces between them.
func Query(t testing.TB, source, query string) (lines []string) {
	t.Helper()
	db := Connect(t, source)
	defer db.Close()
	rows, err := db.QueryContext(t.Context(), query)
	Must(t, err)
	defer rows.Close()
	columns, err := rows.Columns()
	Must(t, err)
	for rows.Next() {
		values, into := make([]string, len(columns)), make([]any, len(columns))
		for i := range values {
			into[i] = &values[i]
		}
		Must(t, rows.Scan(into...))
		for i, value := range values {
			values[i] = strings.NewReplacer("true", "1", "false", "0").Replace(value) // as SQLite has them
		}
		lines = append(lines, strings.Join(values, " "))
	}
	Must(t, rows.Err())
	return lines
}

// Tables returns the rows of each of a ledger's tables, sorted.
func Tables(t testing.TB, source string) map[string][]string {
	t.Helper()
	names := `SELECT name FROM sqlite_schema WHERE type = 'table'`
	if IsPostgres(source) {
		names = `SELECT tablename FROM pg_tables WHERE schemaname = current_schema()`
	}
	tables := map[string][]string{}
	for _, name := range Query(t, source, names) {
		tables[name] = slices.Sorted(slices.Values(Query(t, source, `SELECT * FROM `+name)))
	}
	return tables
}

// Stored returns all that a ledger holds. Of a file that is each byte, its log included.
func Stored(t testing.TB, source string) string {
	t.Helper()
	if IsPostgres(source) {
		return fmt.Sprint(slices.Collect(maps.Values(Tables(t, source))))
	}
	files, err := filepath.Glob(source + "*")
	Must(t, err)
	var all []byte
	for _, name := range files {
		data, err := os.ReadFile(name)
		Must(t, err)
		all = append(all, data...)
	}
	if len(all) == 0 {
		t.Fatalf("there is no ledger at %s", source)
	}
	if len(Query(t, source, `SELECT 1 FROM sqlite_schema WHERE name = 'payloads'`)) == 0 {
		return string(all)
	}
	return fmt.Sprint(string(all), Query(t, source, `SELECT body FROM payloads`)) // in the file, pages cut them up
}
