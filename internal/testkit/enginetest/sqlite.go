//go:build !postgres

package enginetest

import (
	"path/filepath"
	"testing"
)

// Source names a new ledger. With the build tag postgres it is in PostgreSQL, so that the same tests run on both stores.
func Source(t testing.TB) string { return filepath.Join(t.TempDir(), "writ.db") }
