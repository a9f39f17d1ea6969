package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/writ-engine/writ/internal/disk"
)

// Copy writes a snapshot of the ledger to a new SQLite file, which is then whole and durable, or not there.
func (db *DB) Copy(ctx context.Context, path string) (err error) {
	if exists(path) {
		return fmt.Errorf("%s is there already: name a new file", path)
	}
	partial, err := newSQLite(path + ".partial-" + rand.Text()[:8])
	if err == nil {
		err = create(partial.path)
	}
	if err != nil {
		return fmt.Errorf("%s cannot be made (%w): name a file in a folder that you can write", path, err)
	}
	defer os.Remove(partial.path)
	if err := db.copyInto(ctx, partial); err != nil {
		return err
	}
	if err := os.Rename(partial.path, path); err != nil {
		return err
	}
	return disk.SyncFolder(filepath.Dir(path))
}

func (db *DB) copyInto(ctx context.Context, file sqlite) error {
	if _, ok := db.dialect.(sqlite); !ok {
		return db.ReadLong(ctx, func(from *Tx) error {
			return newDB(file, nil).onOwnConn(ctx, sqliteSyntax.create, func(to *Tx) error {
				to.createTables()
				return to.fill(from)
			})
		})
	}
	if err := db.Read(ctx, func(*Tx) error { return nil }); err != nil { // it may have moved
		return err
	}
	c, err := db.dialect.connect(ctx, true)
	if err != nil {
		return db.dialect.explain(err)
	}
	return errors.Join(db.dialect.explain(c.exec(ctx, statement{`VACUUM INTO ?`, []any{file.path}})), c.close())
}

var (
	tableForm  = regexp.MustCompile(`(?s)CREATE TABLE (\w+) \((.*?)\n\)`)
	columnForm = regexp.MustCompile(`(?m)^\t(\w+) +(BIGINT|TEXT|BOOLEAN)\b`)

	goTypes = map[string]reflect.Type{
		"BIGINT": reflect.TypeFor[int64](), "TEXT": reflect.TypeFor[string](), "BOOLEAN": reflect.TypeFor[bool](),
	}
)

// empty reports whether the ledger has nothing but its head.
func (t *Tx) empty() bool {
	for _, table := range tableForm.FindAllStringSubmatch(schema, -1) {
		if table[1] != "head" && t.Row(`SELECT 1 FROM `+table[1]+` LIMIT 1`).Scan(new(int)) {
			return false
		}
	}
	return t.err == nil
}

// fill gives an empty ledger each row of each table of another, which may have an earlier format.
func (t *Tx) fill(from *Tx) error {
	const mostRows, mostBytes = 100, 1 << 20 // of one statement
	t.Exec(`DELETE FROM head`)
	for _, table := range tableForm.FindAllStringSubmatch(schema, -1) {
		names := Column[string](from, from.db.dialect.syntax().columns, table[1])
		types := map[string]reflect.Type{}
		for _, column := range columnForm.FindAllStringSubmatch(table[2], -1) {
			types[column[1]] = goTypes[column[2]]
		}
		if slices.ContainsFunc(names, func(name string) bool { return types[name] == nil }) {
			return fmt.Errorf("the table %s has a column that Writ did not make", table[1])
		}
		var values []any
		var rows, size int
		insert := func() {
			if tuple := ", (?" + strings.Repeat(", ?", max(0, len(names)-1)) + ")"; rows > 0 {
				t.Exec(`INSERT INTO `+table[1]+` (`+strings.Join(names, ", ")+`) VALUES `+strings.Repeat(tuple, rows)[2:],
					values...)
			}
			values, rows, size = values[:0], 0, 0
		}
		for row := range from.Rows(`SELECT * FROM ` + table[1]) {
			into := make([]any, len(names))
			for i, name := range names {
				into[i] = reflect.New(types[name]).Interface()
			}
			if !row.Scan(into...) || t.err != nil {
				break
			}
			for _, p := range into {
				value := reflect.ValueOf(p).Elem()
				values, size = append(values, value.Interface()), size+len(value.String())
			}
			rows++
			if rows == mostRows || size > mostBytes {
				insert()
			}
		}
		insert()
	}
	t.Exec(`UPDATE head SET moved = '', arrived = FALSE`)
	t.migrateRows(from.format())
	t.readHead()
	return errors.Join(from.err, t.err)
}
