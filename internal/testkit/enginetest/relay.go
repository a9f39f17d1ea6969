package enginetest

import (
	"bytes"
	"net"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// A Relay stands between Writ and PostgreSQL, as a network does.
type Relay struct {
	Source string       // the ledger, by way of the relay
	Trips  atomic.Int64 // how often a client has spoken

	delay   time.Duration
	commits atomic.Int64 // to go until the one whose answer is lost
}

// NewRelay relays to a ledger, and adds a delay to each round trip.
func NewRelay(t testing.TB, source string, delay time.Duration) *Relay {
	t.Helper()
	u, err := url.Parse(source)
	Must(t, err)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	server := u.Host
	u.Host, u.RawQuery = listener.Addr().String(), u.RawQuery+"&sslmode=disable"
	r := &Relay{Source: u.String(), delay: delay}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			if database, err := new(net.Dialer).DialContext(t.Context(), "tcp", server); err == nil {
				go r.relay(client, database)
			} else {
				_ = client.Close()
			}
		}
	}()
	return r
}

// LoseAnswer lets the nth commit from now reach the database, and cuts its connection when the answer comes.
func (r *Relay) LoseAnswer(n int64) { r.commits.Store(n) }

func (r *Relay) relay(client, database net.Conn) {
	var lost atomic.Bool
	var wg sync.WaitGroup
	pump := func(from, to net.Conn, pass func([]byte) bool) {
		defer func() { _, _ = from.Close(), to.Close() }()
		for data := make([]byte, 1<<16); ; {
			n, err := from.Read(data)
			if err != nil || !pass(data[:n]) {
				return
			} else if _, err := to.Write(data[:n]); err != nil {
				return
			}
		}
	}
	wg.Go(func() { pump(database, client, func([]byte) bool { return !lost.Load() }) })
	pump(client, database, func(data []byte) bool {
		r.Trips.Add(1)
		time.Sleep(r.delay)
		lost.Store(bytes.Contains(data, []byte("COMMIT\x00")) && r.commits.Add(-1) == 0)
		return true
	})
	wg.Wait()
}
