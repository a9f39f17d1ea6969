//go:build postgres

package enginetest

import "testing"

// Source names a new ledger.
func Source(t testing.TB) string { return PostgresSource(t) }
