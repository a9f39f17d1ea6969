package ledger

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/writ-engine/writ/engine/internal/store"
)

// ErrOtherHistory means that a [Cursor] names a record that the ledger does not have. To go on would skip events or
// mix two histories.
var ErrOtherHistory = errors.New("the ledger was restored or rewritten, or the position is of another ledger")

// A Cursor is the last record that a reader has seen. The zero Cursor is before the first. With its Hash, a ledger that
// has since gone back and grown again is noticed too.
type Cursor struct {
	Seq  int64
	Hash string
}

var cursorForm = regexp.MustCompile(`^(\d{1,18})(?::([0-9a-f]{64}))?$`)

// ParseCursor reads SEQ or SEQ:HASH.
func ParseCursor(text string) (Cursor, error) {
	parts := cursorForm.FindStringSubmatch(text)
	if parts == nil {
		return Cursor{}, fmt.Errorf("%.100q is no position: write an event's seq, as 17, or with its hash, as 17:HASH", text)
	}
	seq, err := strconv.ParseInt(parts[1], 10, 64)
	return Cursor{seq, parts[2]}, err
}

func (c Cursor) String() string {
	if c.Hash == "" {
		return strconv.FormatInt(c.Seq, 10)
	}
	return fmt.Sprintf("%d:%s", c.Seq, c.Hash)
}

// A Feed says which events to read.
type Feed struct {
	Since    time.Time // begin no earlier than this
	Agent    string    // only what is about this agent or its delegates, and the stops of all agents
	All      bool      // not only decisions
	Payloads bool      // with what agents sent and read
}

// A Page is a stretch of the feed. It may have no events, and More all the same.
type Page struct {
	Events []Event
	Next   Cursor // where the next page begins
	More   bool   // the ledger had records after that
}

// A page ends after so many records or bytes, so that a reader holds nothing up.
const (
	pageRecords = 500
	pageBytes   = 4 << 20
)

// Events returns the next page after a cursor. Records are committed in the order of their places, under one lock, so
// whoever passes on each [Page.Next] sees each event once. It returns [ErrOtherHistory] for a cursor that is not in
// the chain, and fails on a payload that was altered.
func (l *Ledger) Events(ctx context.Context, after Cursor, f Feed) (Page, error) {
	return within(ctx, l.db().Read, func(t *store.Tx) (Page, error) {
		if err := checkCursor(t, after); err != nil {
			return Page{}, err
		}
		from := after.Seq
		if !f.Since.IsZero() {
			from = max(from, firstPlaceFrom(t, f.Since)-1)
		}
		events, last := readEvents(t, from, from+pageRecords, f)
		return Page{events, cursorAt(t, last), last < t.Head().Records}, nil
	})
}

// Tail returns the cursor after which the feed has its last n events.
func (l *Ledger) Tail(ctx context.Context, n int, f Feed) (Cursor, error) {
	head, err := l.Head(ctx)
	f.Payloads = false
	for end := head.Records; err == nil && end > 0; end -= pageRecords {
		var found []Event
		for from := max(0, end-pageRecords); err == nil && from < end; {
			err = l.db().Read(ctx, func(t *store.Tx) error {
				events, last := readEvents(t, from, end, f)
				if last == from {
					return ErrOtherHistory
				}
				found, from = append(found, events...), last
				return nil
			})
		}
		if len(found) >= n && n > 0 {
			return Cursor{Seq: found[len(found)-n].Seq - 1}, err
		}
		n -= len(found)
	}
	return Cursor{}, err
}

func cursorAt(t *store.Tx, seq int64) Cursor {
	c := Cursor{Seq: seq}
	t.Row(`SELECT hash FROM records WHERE seq = ?`, seq).Scan(&c.Hash)
	return c
}

func checkCursor(t *store.Tx, c Cursor) error {
	head := t.Head().Records
	problem := fmt.Sprintf("the record ends at %d, before %d", head, c.Seq)
	if c.Seq <= head {
		if c.Hash == "" || cursorAt(t, c.Seq) == c {
			return nil
		}
		problem = fmt.Sprintf("record %d has another hash than the position names", c.Seq)
	}
	way := fmt.Sprintf("Run `writ log verify` with your checkpoints. Then go on after 0 to read it all, or after %d for "+
		"what is new", head)
	if restores := store.Column[int64](t, `SELECT seq - 1 FROM records WHERE ref = '' AND type = ? AND seq <= ?
		ORDER BY seq`, store.TypeRestore, c.Seq); len(restores) > 0 {
		way = fmt.Sprintf("It was last restored to record %d: go on after %[1]d", slices.Max(restores))
		if len(restores) > 1 {
			way += fmt.Sprintf(", or after the first of %d whose restore you have not seen", restores)
		}
	}
	return fmt.Errorf("%s: %w. %s", problem, ErrOtherHistory, way)
}

// readEvents reads the records after one place and through another, or fewer, and returns the last place that it read.
func readEvents(t *store.Tx, after, through int64, f Feed) (events []Event, last int64) {
	var rows []eventRow
	last, size := after, 0
	for row := range t.Rows(`SELECT seq, r.at, type, ref, hash, r.digest, body, coalesce(a.agent, h.agent, ''),
		coalesce(a.owner, h.owner, ''), coalesce(a.run, h.run, ''), coalesce(a.kind, ''), coalesce(a.outcome, '')
		FROM records AS r LEFT JOIN payloads USING (seq) LEFT JOIN allowed AS a ON a.id = ref
		LEFT JOIN holds AS h ON h.id = ref WHERE seq > ? AND seq <= ? ORDER BY seq`, after, through) {
		var r eventRow
		if !row.Scan(&r.Seq, &r.At, &r.Type, &r.ID, &r.Hash, &r.digest, &r.body, &r.Agent, &r.Owner, &r.Run, &r.Kind,
			&r.standing) || r.Seq != last+1 {
			break
		}
		rows, last, size = append(rows, r), r.Seq, size+len(r.body)
		if size > pageBytes {
			break
		}
	}
	if last == after && after < min(through, t.Head().Records) {
		t.Fail(fmt.Errorf("record %d is missing: run `writ log verify`", after+1))
	}
	for i, r := range rows {
		if !f.All && r.Type != store.TypeDecision {
			continue
		}
		e, err := r.event(t, f)
		if err != nil && i > 0 { // what came before it is passed on, and the next page fails
			return events, r.Seq - 1
		}
		t.Fail(err)
		if f.Agent == "" || e.concerns(f.Agent) {
			events = append(events, e)
		}
	}
	return events, last
}
