package remote

import (
	"context"
	"net"
	"time"
)

// A watchedConn says on heard that the server has sent something.
type watchedConn struct {
	net.Conn
	heard chan struct{}
}

func (c watchedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if n > 0 {
		signal(c.heard)
	}
	return n, err
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// transfer gives do as long as a large message takes, unless the server says nothing for maxSilence.
// Other mail waits meanwhile.
func (s *session) transfer(ctx context.Context, maxSilence time.Duration, do func() error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		for ctx.Err() == nil {
			select {
			case <-s.conn.heard:
			case <-ctx.Done():
			case <-time.After(maxSilence):
				cancel(errSilent)
			}
		}
	}()
	return within(ctx, transferTimeout, s.conn, do)
}

// until is time.Until that also counts the time for which the machine slept, when its monotonic clock stands still.
func until(t time.Time) time.Duration { return min(time.Until(t), time.Until(t.Round(0))) }
