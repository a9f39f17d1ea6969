package store

import (
	_ "embed"

	"github.com/writ-engine/writ/engine/action"
)

// format is the version of schema.sql.
const format = 3

// A migration takes a ledger from one format to the next. It only adds, so that an earlier format can be read, verified
// and copied as it is.
type migration struct {
	tables string    // statements in SQLite's form
	rows   func(*Tx) // fills in what was added
}

// EarlierEffect begins the effect's digest in a hold that an earlier release made. Adapters have since learnt to say
// more of the same action, so that digest would match no proposal.
const EarlierEffect = "earlier:"

//go:embed from1.sql
var from1 string

//go:embed from2.sql
var from2 string

// migrations has each migration under the format that it starts from.
var migrations = map[int]migration{
	1: {from1, func(t *Tx) {
		t.digestUnknownWrites()
		t.Exec(`UPDATE holds SET effect = ? || effect WHERE expires > (SELECT at FROM head)`, EarlierEffect)
	}},
	2: {from2, func(*Tx) {}},
}

func (t *Tx) migrateTables(from int) {
	for version := from; version < format && t.err == nil; version++ {
		t.run(t.db.dialect.syntax().ddl(migrations[version].tables))
	}
	t.migrateRows(from)
}

func (t *Tx) migrateRows(from int) {
	for version := from; version < format && t.err == nil; version++ {
		migrations[version].rows(t)
		t.Exec(`UPDATE head SET version = ?`, version+1)
	}
}

func (t *Tx) digestUnknownWrites() {
	ids := Column[string](t, `SELECT id FROM allowed WHERE outcome IN (?, ?) AND writes`, action.Started, action.Unknown)
	for _, id := range ids {
		if r, _ := t.Decision(id); r.Action != nil {
			t.Exec(`UPDATE allowed SET content = ?, keyed = ? WHERE id = ?`, ActionDigest(*r.Action), r.Action.Key != "", id)
		}
	}
}
