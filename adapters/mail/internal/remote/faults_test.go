package remote

import (
	"math"
	"net"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapserver"

	"github.com/writ-engine/writ/internal/testkit/mailtest"
)

// faults are what a rig's server does wrong. Set the first two before anything connects.
type faults struct {
	damaged   []imap.UID  // the messages on whose fetch it hangs up
	noMailbox *imap.Error // its answer to each SELECT and EXAMINE, after a sign-in that succeeds

	idling atomic.Int32 // clients that wait in IDLE
	mu     sync.Mutex
	conns  []*fadingConn
}

type faultySession struct {
	mailtest.Session
	rig *rig
}

func (s faultySession) Select(mailbox string, options *imap.SelectOptions) (*imap.SelectData, error) {
	if s.rig.noMailbox != nil {
		return nil, s.rig.noMailbox
	}
	return s.Session.Select(mailbox, options)
}

func (s faultySession) Idle(w *imapserver.UpdateWriter, stop <-chan struct{}) error {
	s.rig.idling.Add(1)
	defer s.rig.idling.Add(-1)
	if err := s.Poll(w, true); err != nil { // what came just before the command
		return err
	}
	return s.Session.Idle(w, stop)
}

func (s faultySession) Fetch(w *imapserver.FetchWriter, set imap.NumSet, options *imap.FetchOptions) error {
	uids, byUID := set.(imap.UIDSet)
	if !byUID || s.rig.damaged == nil {
		return s.Session.Fetch(w, set, options)
	}
	each, _ := uids.Nums()
	for _, uid := range each {
		if slices.Contains(s.rig.damaged, uid) {
			s.rig.Drop()
		}
		if err := s.Session.Fetch(w, imap.UIDSetNum(uid), options); err != nil {
			return err
		}
	}
	return nil
}

type fadingConn struct {
	net.Conn
	left atomic.Int64 // bytes until it falls silent
}

func (c *fadingConn) Write(p []byte) (int, error) {
	if c.left.Add(-int64(len(p))) < 0 {
		return len(p), nil
	}
	return c.Conn.Write(p)
}

func (f *faults) accept(conn net.Conn) net.Conn {
	c := &fadingConn{Conn: conn}
	c.left.Store(math.MaxInt64)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.conns = append(f.conns, c)
	return c
}

// silenceAfter leaves every present connection open, and lets only so many more of the server's bytes through it.
func (f *faults) silenceAfter(bytes int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, c := range f.conns {
		c.left.Store(bytes)
	}
}
