package console

import (
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/ncruces/go-sqlite3/driver"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
)

// BenchmarkPages gets whole pages over loopback from a ledger with a million decisions and a full queue.
func BenchmarkPages(b *testing.B) {
	decisions := 1_000_000
	if testing.Short() {
		decisions = 2_000
	}
	r := newRig(b)
	text := strings.Repeat("The review is on Tuesday at ten. ", 10)
	r.grow(decisions, r.submit(engine.Guarded, text), r.submit(engine.Approve, text), r.submit(engine.Guarded, "idiot"))
	var mail string
	for i := range queueLength {
		mail = r.mail("Review", text, fmt.Sprint(text, i))
	}
	for i := range 80 {
		r.hold(fmt.Sprint(text, i))
	}
	c, midMonth := r.signIn("first"), r.Now().Add(-15*24*time.Hour)
	hour := "from=" + midMonth.Format(fieldTime) + "&to=" + midMonth.Add(time.Hour).Format(fieldTime)
	for _, page := range []struct{ name, path, says string }{
		{"queue", "/", "80 more"},
		{"pulse", "/pulse", mail},
		{"record", "/record", "Newest first"},
		{"record_filtered", "/record?agent=agent-2&verdict=deny&rule=mine.rule_1", "agent-2"},
		{"record_30_days", "/record?period=month", "Older"},
		{"record_hour", "/record?" + hour, "Newest first"},
		{"record_text_absent", "/record?period=all&text=nowhere", "No decision matches"},
		{"record_text_common", "/record?period=all&text=tuesday", "Older"},
		{"record_run", "/record?period=all&run=/standing", "Older"},
		{"story", "/record/" + mail, "Ask the judge"},
		{"agents", "/agents", "agent-2"},
	} {
		b.Run(page.name, func(b *testing.B) {
			c.get(page.path).want(http.StatusOK, page.says)
			for b.Loop() {
				c.get(page.path)
			}
		})
	}
}

// grow copies real decisions over the next 30 days, among 5 agents and 7 rules, and moves the clock to their end. It
// writes the tables itself, since two durable commits for each would take hours, and so leaves no valid
// hash chain.
func (r *rig) grow(decisions int, samples ...action.Decision) {
	db, err := driver.Open("file:" + r.Project.Ledger + "?_pragma=synchronous(off)&_pragma=cache_size(-100000)")
	must(r.t, err)
	defer db.Close()
	tx, err := db.Begin()
	must(r.t, err)
	prepared := map[string]*sql.Stmt{}
	exec := func(query string, args ...any) {
		if prepared[query] == nil {
			prepared[query], err = tx.Prepare(query)
			must(r.t, err)
		}
		_, err := prepared[query].Exec(args...)
		must(r.t, err)
	}
	var seq int
	must(r.t, tx.QueryRow(`SELECT seq FROM head`).Scan(&seq))
	bodies := make([]string, len(samples))
	for i, d := range samples {
		must(r.t, tx.QueryRow(`SELECT body FROM records JOIN payloads USING (seq) WHERE ref = ? AND type = 'decision'`,
			d.ID).Scan(&bodies[i]))
	}
	const month = 30 * 24 * time.Hour
	start := r.Now()
	r.ahead.Add(int64(month))
	for i := range decisions {
		d, id, agent := samples[i%len(samples)], strings.ToLower(rand.Text()[:16]), fmt.Sprint("agent-", i%5)
		at := start.Add(month / time.Duration(decisions) * time.Duration(i))
		body := strings.NewReplacer(d.ID, id, `"default"`, `"`+agent+`"`,
			d.At.Format(time.RFC3339Nano), at.UTC().Format(time.RFC3339Nano)).Replace(bodies[i%len(samples)])
		digest := fmt.Sprintf("%x", sha256.Sum256([]byte(body)))
		seq++
		exec(`INSERT INTO records VALUES (?1, ?2, 'decision', ?3, ?4, ?4)`, seq, at.UnixMicro(), id, digest)
		exec(`INSERT INTO payloads VALUES (?, ?)`, seq, body)
		exec(`INSERT INTO runs VALUES (?, ?, ?, ?)`, agent, d.Run, seq, d.Kind)
		rules := []string{"", fmt.Sprint("mine.rule_", i%7)}
		switch d.Verdict {
		case action.Allow:
			rules = rules[:1]
			exec(`INSERT INTO allowed VALUES (?1, ?2, ?2, ?3, ?4, TRUE, 'done', ?5, '', '', FALSE, FALSE)`,
				id, agent, d.Run, d.Kind, at.UnixMicro())
		case action.Hold: // nobody answered it, so it stays pending after it has expired
			exec(`INSERT INTO holds VALUES (?1, ?2, ?2, ?3, '', ?1, ?1, '[]', FALSE, 'pending', ?4, ?4, '', 0, '', '')`,
				id, agent, d.Run, at.UnixMicro())
		}
		for _, rule := range rules {
			exec(`INSERT INTO listing VALUES (?, ?, ?, ?)`, agent, d.Verdict, rule, seq)
			exec(`INSERT INTO counts VALUES (0, ?2, ?3, ?4, 1), (?1, ?2, ?3, ?4, 1) ON CONFLICT DO UPDATE SET count = count + 1`,
				at.Truncate(time.Hour).UnixMicro(), agent, d.Verdict, rule)
		}
	}
	exec(`UPDATE head SET seq = ?`, seq)
	must(r.t, tx.Commit())
}
