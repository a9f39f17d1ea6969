package ledger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/writ-engine/writ/engine/internal/store"
)

// ErrOlder means that a signed bundle cannot be shown to be newer than the signed one that was last in force.
var ErrOlder = errors.New("it is older than the bundle in force")

// A Load is a bundle's coming into force.
type Load struct {
	At       time.Time `json:"at"`
	Digest   string    `json:"digest"`
	Revision string    `json:"revision,omitempty"`
	Built    time.Time `json:"built,omitzero"`
	Signed   bool      `json:"signed"` // and checked
	Source   string    `json:"source"`
	Rollback bool      `json:"rollback,omitempty"` // an operator asked for it, whatever its age
	Act
}

func (a Load) same(b Load) bool {
	return a.Digest == b.Digest && a.Revision == b.Revision && a.Built.Equal(b.Built) && a.Signed == b.Signed
}

// Loads returns the last so many changes of the bundle, newest first.
func (l *Ledger) Loads(ctx context.Context, most int) ([]Load, error) {
	return read(ctx, l.db(), func(t *store.Tx) []Load { return loads(t, most, `TRUE`) })
}

func loads(t *store.Tx, most int, where string, args ...any) (all []Load) {
	for _, seq := range store.Column[int64](t, `SELECT seq FROM loads WHERE `+where+` ORDER BY seq DESC LIMIT ?`,
		append(args, most)...) {
		var b Load
		t.PayloadAt(seq, &b)
		t.Row(`SELECT digest, revision, built, signed FROM loads WHERE seq = ?`, seq).
			Scan(&b.Digest, &b.Revision, &b.Built, &b.Signed)
		all = append(all, b)
	}
	return all
}

// CheckLoad returns the error that [Ledger.RecordLoad] would, and whether that would record a change.
func (l *Ledger) CheckLoad(ctx context.Context, b Load) (changes bool, err error) {
	return within(ctx, l.db().Read, func(t *store.Tx) (bool, error) { return checkLoad(t, b) })
}

// RecordLoad records that a bundle with these files comes into force, unless it was the last to. One that is signed
// gets [ErrOlder] unless its revision or its time shows it to be newer than the last signed one, since whoever can
// serve an old archive could otherwise revert a fix.
func (l *Ledger) RecordLoad(ctx context.Context, b Load, files map[string]string) error {
	return l.act(ctx, &b.Act, func(t *store.Tx) error {
		changes, err := checkLoad(t, b)
		b.At = t.Now
		if changes && err == nil {
			t.AppendOnce(store.TypeBundle, b.Digest, files)
			t.Exec(`INSERT INTO loads VALUES (?, ?, ?, ?, ?)`, t.Append(store.TypeLoad, b.Digest, b), b.Digest, b.Revision,
				b.Built, b.Signed)
		}
		return err
	})
}

func checkLoad(t *store.Tx, b Load) (changes bool, err error) {
	b.Built = b.Built.Truncate(time.Microsecond)
	changes = !slices.ContainsFunc(loads(t, 1, `TRUE`), b.same)
	floor := loads(t, 1, `signed`)
	if !b.Signed || b.Rollback || len(floor) == 0 || floor[0].same(b) {
		return changes, nil
	}
	last := floor[0]
	version, lastVersion := numbers(b.Revision), numbers(last.Revision)
	// A date is above every count, so the two say nothing of each other.
	alike := dateForm.MatchString(b.Revision) == dateForm.MatchString(last.Revision) &&
		stampForm.MatchString(b.Revision) == stampForm.MatchString(last.Revision)
	numbered, dated := version != nil && lastVersion != nil && alike, !b.Built.IsZero() && !last.Built.IsZero()
	var order int
	if numbered {
		order = slices.CompareFunc(version, lastVersion, func(a, b string) int {
			return cmp.Or(len(a)-len(b), strings.Compare(a, b))
		})
	}
	if order == 0 && dated {
		order = b.Built.Compare(last.Built)
	}
	if order <= 0 {
		return changes, fmt.Errorf("%w, or cannot be shown to be newer: its revision is %q, and that one's %q",
			ErrOlder, b.Revision, last.Revision)
	}
	return changes, nil
}

var (
	versionForm = regexp.MustCompile(`^v?\d+([.:T-]\d+)*Z?(\+|$)`)
	dateForm    = regexp.MustCompile(`^v?\d{4}-\d\d-\d\d`)
	stampForm   = regexp.MustCompile(`^v?\d{8}T`) // the default of `writ policy build`
	digits      = regexp.MustCompile(`\d+`)
)

// numbers returns those of a revision such as 17, v1.4.2 or 2026-12-01T09:00:00Z, without leading zeros.
func numbers(revision string) (all []string) {
	for _, number := range digits.FindAllString(versionForm.FindString(revision), -1) {
		all = append(all, strings.TrimLeft(number, "0"))
	}
	return all
}
