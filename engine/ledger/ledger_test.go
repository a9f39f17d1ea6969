package ledger_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

var must = enginetest.Must

func TestEveryFileIsPrivate(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a state? #1")
	l, err := ledger.Open(t.Context(), ledger.Config{Source: filepath.Join(dir, "writ.db")})
	must(t, err)
	must(t, l.Stop(t.Context(), ledger.Act{}))
	must(t, l.Copy(t.Context(), filepath.Join(dir, "copy.db")))
	for name, want := range map[string]os.FileMode{
		".": 0o700, "writ.db": 0o600, "writ.db-wal": 0o600, "writ.db-shm": 0o600, "copy.db": 0o600,
	} {
		info, err := os.Stat(filepath.Join(dir, name))
		if must(t, err); info.Mode().Perm() != want {
			t.Errorf("%s has mode %o", name, info.Mode().Perm())
		}
	}
	must(t, l.Close())
}

func TestANewerOrForeignDatabaseIsRefusedAndLeftAsItIs(t *testing.T) {
	for statement, want := range map[string]string{
		`CREATE TABLE head (version BIGINT); INSERT INTO head VALUES (99)`: "upgrade writ",
		`CREATE TABLE recipes (name TEXT)`:                                 "not a Writ ledger",
	} {
		path := enginetest.Source(t)
		enginetest.Exec(t, path, statement)
		before := enginetest.Stored(t, path)
		_, err := ledger.Open(t.Context(), ledger.Config{Source: path})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if enginetest.Stored(t, path) != before {
			t.Error("the database was changed")
		}
	}
}

func TestManyCanMakeTheSameLedgerAtOnce(t *testing.T) {
	c := ledger.Config{Source: enginetest.Source(t)}
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			l, err := ledger.Open(t.Context(), c)
			if err == nil {
				err = errors.Join(l.Resume(t.Context(), ledger.Act{}), l.Close())
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	l, err := ledger.Open(t.Context(), c)
	must(t, err)
	if chain, err := l.Verify(t.Context(), ""); err != nil || chain.Records != 8 {
		t.Errorf("the chain is %+v, %v", chain, err)
	}
	must(t, l.Close())
}

func TestStateIsAnAgentsOwnAndBounded(t *testing.T) {
	r := enginetest.New(t, enginetest.Options{})
	mine := r.Engine.State("mine")
	for i := range 5 {
		must(t, mine.Put(t.Context(), fmt.Sprint("n/", i), i))
	}
	var got []int
	if must(t, mine.Range(t.Context(), "n/", "n/3", 3, &got)); fmt.Sprint(got) != "[1 2 3]" {
		t.Errorf("the range is %v", got)
	}
	if found, err := r.Engine.State("other").Get(t.Context(), "n/1", new(int)); found || err != nil {
		t.Errorf("another agent finds it: %v", err)
	}
	if err := mine.Put(t.Context(), "n/1", strings.Repeat("a", 1<<20)); err == nil {
		t.Error("a value over 1 MiB was stored")
	}

	enginetest.Exec(t, r.Path, `INSERT INTO state WITH RECURSIVE n(i) AS
		(SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 49995) SELECT 'mine', 'old/' || i, '0', i FROM n`)
	must(t, mine.Put(t.Context(), "one more", 0))
	for key, want := range map[string]bool{"old/1": false, "old/2": true, "n/1": true, "one more": true} {
		if found, err := mine.Get(t.Context(), key, new(int)); found != want || err != nil {
			t.Errorf("%s: found is %v, %v", key, found, err)
		}
	}
}

func TestWorkIsSavedByOneRunnerAndReopenedOnlyWhenClosed(t *testing.T) {
	r := enginetest.New(t, enginetest.Options{})
	state := r.Engine.State("mine")
	open := func() (list []ledger.Work) {
		ids, err := state.OpenWork(t.Context())
		must(t, err)
		for _, id := range ids {
			w, err := state.Work(t.Context(), id)
			must(t, err)
			list = append(list, w)
		}
		return list
	}
	add := func(ids ...string) []ledger.Work {
		earlier, err := state.AddWork(t.Context(), ids...)
		must(t, err)
		return earlier
	}
	add("b", "a", "b")
	if list := open(); len(list) != 2 || list[0].ID != "b" {
		t.Fatalf("open work is %+v", list)
	}
	if _, err := r.Ledger.Retry(t.Context(), "b", ledger.Act{}); err == nil {
		t.Error("open work was reopened")
	}

	if _, err := r.Engine.State("other").Work(t.Context(), "b"); err == nil {
		t.Error("another agent finds the work")
	}

	first, second := open()[0], open()[0]
	first.State = ledger.WorkClosed
	must(t, state.SaveWork(t.Context(), &first, "first"))
	err := state.SaveWork(t.Context(), &second, "second")
	if !errors.Is(err, ledger.ErrChanged) || string(second.Data) != `"first"` {
		t.Errorf("the second runner got %v and %s", err, second.Data)
	}
	if earlier := add("b"); len(open()) != 1 || len(earlier) != 1 || earlier[0].State != ledger.WorkClosed {
		t.Errorf("adding closed work reopened it, or returned %+v", earlier)
	}
	w, err := r.Ledger.Retry(t.Context(), "b", ledger.Act{})
	if must(t, err); w.Attempt != 1 || len(open()) != 2 {
		t.Errorf("reopened as %+v", w)
	}

	w.State = ledger.WorkClosed
	must(t, state.SaveWork(t.Context(), &w, nil))
	r.Advance(31 * 24 * time.Hour)
	add()
	if _, err := r.Ledger.Retry(t.Context(), "b", ledger.Act{}); err == nil || len(open()) != 1 {
		t.Errorf("after 31 days: %v, and open work %+v", err, open())
	}
}

func TestForgetDropsTheOldestUnderAPrefix(t *testing.T) {
	r := enginetest.New(t, enginetest.Options{})
	mine, other := r.Engine.State("mine"), r.Engine.State("other")
	must(t, other.Put(t.Context(), "n/a", 0))
	for _, key := range []string{"n/a", "n/é", "n/b", "n/a", "n", "n0"} {
		r.Advance(time.Second)
		must(t, mine.Put(t.Context(), key, key))
	}
	for _, step := range []struct {
		keep, dropped int
		left          string
	}{{3, 0, "[n n/a n/b n/é n0]"}, {1, 2, "[n n/a n0]"}, {0, 1, "[n n0]"}} {
		dropped, err := mine.Forget(t.Context(), "n/", step.keep)
		var left []string
		must(t, errors.Join(err, mine.Range(t.Context(), "", "z", 9, &left)))
		if dropped != step.dropped || fmt.Sprint(left) != step.left {
			t.Errorf("keeping %d dropped %d and left %v", step.keep, dropped, left)
		}
	}
	if found, err := other.Get(t.Context(), "n/a", new(int)); !found || err != nil {
		t.Errorf("another agent's value is gone: %v", err)
	}
}

func TestStartWorkMasksItsDataAndOverwritesNone(t *testing.T) {
	state := enginetest.New(t, enginetest.Options{}).Engine.State("mine")
	for i, data := range []string{"first ghp_" + strings.Repeat("a1", 18), "second"} {
		started, err := state.StartWork(t.Context(), "a", data)
		must(t, err)
		w, err := state.Work(t.Context(), "a")
		if must(t, err); started != (i == 0) || string(w.Data) != `"first [CREDENTIAL:github]"` {
			t.Errorf("call %d: started is %v, and the data %s", i, started, w.Data)
		}
	}
	if started, err := state.StartWork(t.Context(), "b", strings.Repeat("a", 1<<20)); started || err == nil {
		t.Error("work began with over 1 MiB")
	}
	if ids, err := state.OpenWork(t.Context()); len(ids) != 1 || err != nil {
		t.Errorf("open work is %v, %v", ids, err)
	}
}
