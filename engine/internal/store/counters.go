package store

import (
	"errors"
	"math"
	"time"
)

// Amounts are kept in millionths, so that sums of money are exact.
const unit = 1e6

// MaxAmount bounds a counter's amount and max.
const MaxAmount = 1e12

// A Counter is a sliding window that an action would be charged to, as policy names it.
type Counter struct {
	Key    string   `json:"key"`
	Window float64  `json:"window"` // seconds
	Amount float64  `json:"amount"`
	Max    *float64 `json:"max,omitempty"` // lets the store work out when there is room again
}

// Usage is what a counter holds, as policy reads it.
type Usage struct {
	Used    float64   `json:"used"`
	RetryAt time.Time `json:"retry_at,omitzero"` // when the amount will fit, if it does not now and ever will
}

func millionths(amount float64) int64 { return int64(math.Round(amount * unit)) }

func (c Counter) window() time.Duration { return time.Duration(c.Window * float64(time.Second)) }

// Usage reads a counter.
func (t *Tx) Usage(c Counter) Usage {
	t.lockCounter(c.Key)
	var before, total int64
	t.Row(`SELECT coalesce((SELECT total - amount FROM charges WHERE counter = ?1 AND at > ?2 ORDER BY at, total LIMIT 1),
		total), total FROM charges WHERE counter = ?1 ORDER BY total DESC LIMIT 1`, c.Key, t.Now.Add(-c.window())).
		Scan(&before, &total)
	if total > math.MaxInt64/2 && c.Amount > 0 {
		t.Fail(errors.New("a counter's running total is full: rename its limit"))
	}
	u := Usage{Used: float64(total-before) / unit}
	if c.Max == nil || total == before {
		return u
	}
	// The amount fits once the charges up to this running total have left the window.
	var at time.Time
	if mustLeave := total - (millionths(*c.Max) - millionths(c.Amount)); mustLeave > before &&
		t.Row(`SELECT at FROM charges WHERE counter = ? AND total >= ? ORDER BY total LIMIT 1`, c.Key, mustLeave).Scan(&at) {
		u.RetryAt = at.Add(c.window())
	}
	return u
}

// Charge adds a decision's amount to a counter. A positive amount costs at least a millionth.
//
// It is dated no earlier than the counter's last charge, since [Tx.Usage] needs times and totals in one order, and a
// transaction may have read the clock before it got the counter's lock.
func (t *Tx) Charge(decision string, c Counter) {
	if c.Amount == 0 {
		return
	}
	t.lockCounter(c.Key)
	t.Exec(`INSERT INTO charges VALUES (?1, ?2,
		coalesce((SELECT at FROM charges WHERE counter = ?1 AND at > ?3 ORDER BY at DESC LIMIT 1), ?3), ?4,
		?4 + coalesce((SELECT total FROM charges WHERE counter = ?1 ORDER BY total DESC LIMIT 1), 0))`,
		c.Key, decision, t.Now, max(1, millionths(c.Amount)))
}

// A Charge is what one decision has added to one counter.
type Charge struct {
	Decision string    `json:"decision"`
	Counter  string    `json:"counter"`
	At       time.Time `json:"at"`
	Amount   float64   `json:"amount"`
}

// Refund takes a decision's charges back, so that a try that sent nothing is free once it is tried again.
func (t *Tx) Refund(decision string) (refunded []Charge) {
	for {
		c := Charge{Decision: decision}
		var amount, total int64
		if !t.Row(`SELECT counter, at, amount, total FROM charges WHERE decision = ?`, decision).
			Scan(&c.Counter, &c.At, &amount, &total) {
			return refunded
		}
		t.widen()
		t.Exec(`DELETE FROM charges WHERE decision = ? AND counter = ?`, decision, c.Counter)
		t.Exec(`UPDATE charges SET total = total - ? WHERE counter = ? AND total > ?`, amount, c.Counter, total)
		c.Amount = float64(amount) / unit
		refunded = append(refunded, c)
	}
}

// Backdate dates the charges that lie in the future now.
func (t *Tx) Backdate() { t.Exec(`UPDATE charges SET at = ?1 WHERE at > ?1`, t.Now) }

// Fullest returns the counter that holds most within the window, among those whose key begins with c.Key.
func (t *Tx) Fullest(c Counter) (key string, used float64) {
	t.Row(`SELECT counter, sum(amount) FROM charges WHERE counter >= ? AND counter < ? AND at > ?
		GROUP BY counter ORDER BY 2 DESC, 1 LIMIT 1`, c.Key, c.Key+"\U0010FFFF", t.Now.Add(-c.window())).Scan(&key, &used)
	return key, used / unit
}

// LastCharges returns the newest charge to each of so many counters, newest first. It passes over the keys that begin
// with a prefix.
func (t *Tx) LastCharges(except string, most int) []Charge {
	all := Collect(t, func(c *Charge) []any { return []any{&c.Counter, &c.At} }, `
		SELECT counter, max(at) FROM charges WHERE counter < ?1 GROUP BY counter UNION ALL
		SELECT counter, max(at) FROM charges WHERE counter > ?2 GROUP BY counter ORDER BY 2 DESC, 1 LIMIT ?3`,
		except, except+"\U0010FFFF", most)
	for i, c := range all {
		t.Row(`SELECT decision FROM charges WHERE counter = ? ORDER BY total DESC LIMIT 1`, c.Counter).Scan(&all[i].Decision)
	}
	return all
}
