package ledger

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/internal/store"
)

// No index has a decision's text, or a run's verdicts. A search for either reads decisions, newest first, and stops at
// the first of these bounds.
const (
	searchRead   = 20_000   // decisions
	searchBytes  = 64 << 20 // of their payloads
	searchParsed = 2_000    // that may match, and take longer to check
	searchBatch  = 250      // decisions in one transaction
)

// A Search asks for a page of the decisions in a span of time, and for their counts.
type Search struct {
	Filter // its Before says where the page begins, and changes no count; its After is ignored

	Run  string // its whole name
	Text string // words that must all be in the action, its reasons or its run, or begin its id, in any letter case

	Starts []time.Time // of the periods to count by, in order; the span begins with the first
	Until  time.Time   // where the span ends, or zero
	Below  int64       // the Stopped.Place of an earlier search, to go on from there
}

// Found is the result of a [Search]. Its counts are of all the decisions on all its pages.
type Found struct {
	Entries  []Entry // newest first
	ByPeriod []map[action.Verdict]int64
	ByRule   []Count // the most frequent first

	Read    int    // how many decisions were read for their run or text
	Stopped *Reach // set if older decisions in the span were not read
}

// A Reach is the oldest decision that a search has read.
type Reach struct {
	Place int64
	At    time.Time
}

// Search returns at most so many decisions. Its cost does not grow with the record: with a run or a text it may stop
// before the span's start, and then says where.
func (l *Ledger) Search(ctx context.Context, s Search, most int) (found Found, err error) {
	if len(s.Starts) == 0 {
		return found, errors.New("a search needs the start of its span")
	}
	var candidates []int64
	sought := newWords(s.Text)
	err = l.db().Read(ctx, func(t *store.Tx) error {
		f := s.Filter
		f.After, f.Before = firstPlaceFrom(t, s.Starts[0])-1, math.MaxInt64
		if !s.Until.IsZero() {
			f.Before = firstPlaceFrom(t, s.Until)
		}
		if s.Run == "" && len(sought) == 0 {
			f.Before = min(f.Before, cmp.Or(s.Before, f.Before))
			found.Entries = entries(t, listed(t, f, most))
			found.ByPeriod, found.ByRule = histogram(t, f, s.Starts, s.Until)
			return nil
		}
		if f.Before = min(f.Before, cmp.Or(s.Below, f.Before)); s.Run == "" {
			candidates = listed(t, f, searchRead+1)
		} else {
			candidates = inRun(t, s.Run, f, searchRead+1)
		}
		return nil
	})
	if err != nil || found.ByPeriod != nil {
		return found, err
	}
	sc := scan{Search: s, sought: sought, most: most, rules: map[string]int64{}}
	return sc.run(ctx, l.db(), candidates)
}

// inRun returns the newest so many places between the filter's, in the runs of that name of any owner.
func inRun(t *store.Tx, run string, f Filter, most int) (places []int64) {
	for owner, more := "", true; more; {
		places = newest(most, &f.After, places, store.Column[int64](t, `SELECT seq FROM runs
			WHERE owner = ? AND run = ? AND seq > ? AND seq < ? ORDER BY seq DESC LIMIT ?`, owner, run, f.After, f.Before, most))
		more = t.Row(`SELECT owner FROM runs WHERE owner > ? ORDER BY owner LIMIT 1`, owner).Scan(&owner)
	}
	return places
}

// A scan is a search that reads decisions.
type scan struct {
	Search
	sought words
	most   int

	found         Found
	page          []int64
	rules         map[string]int64
	last          int64 // the place that it has come to
	bytes, parsed int
}

func (s *scan) run(ctx context.Context, db *store.DB, places []int64) (Found, error) {
	s.found.ByPeriod = emptyPeriods(len(s.Starts))
	for rest := places; len(rest) > 0 && !s.spent(); rest = rest[min(len(rest), searchBatch):] {
		if err := db.Read(ctx, func(t *store.Tx) error { return s.read(t, rest) }); err != nil {
			return Found{}, err
		}
	}
	s.found.ByRule = mostFrequentFirst(s.rules)
	return read(ctx, db, func(t *store.Tx) Found {
		if s.spent() && s.last > places[len(places)-1] {
			s.found.Stopped = &Reach{Place: s.last}
			t.Row(`SELECT at FROM records WHERE seq = ?`, s.last).Scan(&s.found.Stopped.At)
		}
		s.found.Entries = entries(t, s.page)
		return s.found
	})
}

func (s *scan) spent() bool {
	return s.found.Read >= searchRead || s.bytes >= searchBytes || s.parsed >= searchParsed
}

var batchQuery = `SELECT seq, body FROM payloads WHERE seq IN (?` + strings.Repeat(", ?", searchBatch-1) +
	`) ORDER BY seq DESC`

// read reads a batch from the start of places. A short one repeats its last, so that one statement serves all.
func (s *scan) read(t *store.Tx, places []int64) error {
	batch := make([]any, searchBatch)
	for i := range batch {
		batch[i] = places[min(i, len(places)-1)]
	}
	for row := range t.Rows(batchQuery, batch...) {
		var body string
		if s.spent() || !row.Scan(&s.last, &body) {
			break
		}
		s.found.Read, s.bytes = s.found.Read+1, s.bytes+len(body)
		if !s.sought.mayBeIn(body) {
			continue
		}
		var r searched
		if err := json.Unmarshal([]byte(body), &r); err != nil {
			return err
		}
		s.parsed++
		if s.picks(r.Decision) && s.sought.areIn(r) {
			s.count(r.Decision)
		}
	}
	return nil
}

func (s *scan) picks(d action.Decision) bool {
	return cmp.Or(s.Agent, d.Agent) == d.Agent && cmp.Or(s.Verdict, d.Verdict) == d.Verdict &&
		slices.Contains(store.ListedUnder(d), s.Rule)
}

func (s *scan) count(d action.Decision) {
	s.found.ByPeriod[periodOf(s.Starts, d.At)][d.Verdict]++
	for _, rule := range store.ListedUnder(d)[1:] {
		s.rules[rule]++
	}
	if len(s.page) < s.most && s.last < cmp.Or(s.Before, math.MaxInt64) {
		s.page = append(s.page, s.last)
	}
}
