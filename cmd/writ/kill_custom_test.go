//go:build crash

package main

import (
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
	"github.com/writ-engine/writ/internal/testkit/modeltest"
)

// Every third kill comes while a write is at the desk. The others come at some point after a prompt.
func TestKilledProcessesOfAnAgentRepeatNoWrite(t *testing.T) {
	t.Parallel()
	rounds := *kills / 8
	s, desk := newTriager(t, 2*rounds)
	source := enginetest.Source(t)
	s.write("writ.yaml", s.read("writ.yaml")+"ledger: "+source)
	s.run(0, "", "ledger", "create")

	var atWrite, afterPrompt atomic.Pointer[os.Process]
	var delay atomic.Int64
	desk.OnWrite = func(string) {
		if p := atWrite.Swap(nil); p != nil {
			_ = p.Kill()
			time.Sleep(100 * time.Millisecond)
		}
	}
	desk.Model.Calls = func(r modeltest.Request) []modeltest.Call {
		if p := afterPrompt.Swap(nil); p != nil {
			time.AfterFunc(time.Duration(delay.Load()), func() { _ = p.Kill() })
		}
		return desk.Triage(r)
	}
	random := rand.New(rand.NewPCG(3, 4)) //nolint:gosec // a seeded test
	for i := range rounds {
		cmd := s.command("run", "triager", "--once")
		must(t, cmd.Start())
		if delay.Store(random.Int64N(int64(80 * time.Millisecond))); i%3 == 0 {
			atWrite.Store(cmd.Process)
		} else {
			afterPrompt.Store(cmd.Process)
		}
		_ = cmd.Wait()
	}

	l, err := ledger.Open(t.Context(), ledger.Config{Source: source})
	must(t, err)
	defer l.Close()
	state := l.State("triager", nil)
	eventually(t, "no task is open", func() bool {
		s.run(0, "", "run", "triager", "--once")
		open, err := state.OpenWork(t.Context())
		return err == nil && len(open) == 0
	})
	writes, unknown := desk.Writes(), 0
	if len(slices.Compact(slices.Sorted(slices.Values(writes)))) != len(writes) {
		t.Errorf("a write was repeated: %q", writes)
	}
	for _, ticket := range desk.Tickets {
		id := strconv.Itoa(ticket.ID)
		w, err := state.Work(t.Context(), "item:"+id)
		must(t, err)
		if strings.Contains(w.Note, "it is unknown whether") {
			unknown++
		} else if w.State != ledger.WorkDone || !slices.Contains(writes, "comment "+id+": Priority: high.") ||
			!slices.Contains(writes, `chat: {"text":"Triaged `+id+`."}`) {
			t.Errorf("ticket %s is %s (%s), and the desk got %q", id, w.State, w.Note, writes)
		}
	}
	if _, err := l.Verify(t.Context(), ""); err != nil || unknown == 0 {
		t.Errorf("%d tasks are unknown, and the chain has %v", unknown, err)
	}
	t.Logf("%d kills; %d of %d tasks are unknown", rounds, unknown, len(desk.Tickets))
}
