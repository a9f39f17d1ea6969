package remote

import (
	"context"
	"crypto/tls"
	"errors"
	"slices"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"github.com/writ-engine/writ/adapters/internal/failure"
	"github.com/writ-engine/writ/engine"
)

// A connection is kept between actions for a moment, since providers lock out whoever signs in for each message. It
// is not taken up again once it is old, so that a long wait on it ends before its token does.
const (
	keepIdle = 30 * time.Second
	keepAge  = 5 * time.Minute
)

// A session is one signed-in IMAP connection. One action uses it at a time.
type session struct {
	*imapclient.Client
	conn     watchedConn
	stale    time.Time
	private  bool          // it was dialled with permission for a private address
	validity uint32        // of INBOX, once that is open
	arrival  chan struct{} // the server has announced a message
	expiry   *time.Timer
}

func (in *Inbox) connect(ctx context.Context, p engine.Permit) (*session, error) {
	secret, err := in.secret(ctx, p)
	if err != nil {
		return nil, err
	}
	conn, err := in.dial(ctx, p)
	if err != nil {
		return nil, err
	}
	s := &session{
		conn: watchedConn{conn, make(chan struct{}, 1)}, stale: time.Now().Add(keepAge),
		private: p.ReachesPrivate(in.origin), arrival: make(chan struct{}, 1),
	}
	if err := within(ctx, in.maxSilence, conn, func() error {
		secure := tls.Client(s.conn, in.tls())
		if err := secure.Handshake(); err != nil {
			return handshakeError{err}
		}
		s.Client = imapclient.New(secure, &imapclient.Options{
			UnilateralDataHandler: &imapclient.UnilateralDataHandler{Mailbox: s.announced},
		})
		if err := s.WaitGreeting(); err != nil {
			return err
		}
		return in.signIn(s, secret)
	}); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (in *Inbox) signIn(s *session, secret string) (err error) {
	l := in.login(secret, s.Caps().Has(imap.AuthCap("PLAIN")))
	if l.mechanism == "LOGIN" { // IMAP has a command for that
		err = s.Login(in.access.User, secret).Wait()
	} else {
		err = s.Authenticate(l)
	}
	if err == nil {
		return nil
	}
	answer, ok := errors.AsType[*imap.Error](err)
	return in.refused(l, err, !ok || answer.Code == imap.ResponseCodeUnavailable || answer.Code == imap.ResponseCodeLimit)
}

// withholdsMailbox reports whether a server that accepted the sign-in says that this account may not use the mailbox.
func withholdsMailbox(err error) bool {
	answer, ok := errors.AsType[*imap.Error](err)
	return ok && (isNotConnected(answer) || slices.Contains([]imap.ResponseCode{
		imap.ResponseCodeAuthorizationFailed, imap.ResponseCodeNoPerm, imap.ResponseCodeContactAdmin,
	}, answer.Code))
}

// announced runs in the library's reader, and so must not block.
func (s *session) announced(data *imapclient.UnilateralDataMailbox) {
	if data.NumMessages != nil {
		signal(s.arrival)
	}
}

// close sends nothing, since there may be no permit.
func (s *session) close() { _ = s.conn.Close() }

// with runs do on the kept connection, or else on a new one. That may break, so do may run more than once.
func (in *Inbox) with(ctx context.Context, p engine.Permit, do func(*session) error) error {
	try := func(s *session) error {
		err := do(s)
		if err == nil || errors.Is(err, engine.ErrRefused) {
			in.keep(s)
			return err
		}
		s.close()
		if withholdsMailbox(err) {
			err = in.noMailbox(err.Error())
		}
		return in.notDone(ctx, err)
	}
	if s := in.take(p); s != nil {
		if err := try(s); !errors.Is(err, engine.ErrNotDone) || ctx.Err() != nil {
			return err
		}
	}
	for tries := 1; ; tries++ {
		s, err := in.connect(ctx, p)
		if err != nil && tries > 1 {
			return failure.AfterRequest(in.notDone(ctx, err))
		} else if err != nil {
			return in.notDone(ctx, err)
		}
		if err := try(s); !errors.Is(err, errHungUp) || tries == maxHangUps {
			return err
		}
	}
}

// take gives the kept connection only to a permit under which it could have been dialled.
func (in *Inbox) take(p engine.Permit) *session {
	in.mu.Lock()
	defer in.mu.Unlock()
	s := in.kept
	if s == nil || !p.Reaches(in.origin) || s.private && !p.ReachesPrivate(in.origin) {
		return nil
	}
	in.kept = nil
	if !s.expiry.Stop() || until(s.stale) < 0 {
		s.close()
		return nil
	}
	return s
}

func (in *Inbox) keep(s *session) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.kept != nil {
		in.kept.close()
	}
	in.kept, s.expiry = s, time.AfterFunc(keepIdle, s.close)
}

// examine opens INBOX read-only, or opens it again to learn how it stands now.
func (s *session) examine() (*imap.SelectData, error) {
	box, err := s.Select("INBOX", &imap.SelectOptions{ReadOnly: true}).Wait()
	if err == nil {
		s.validity = box.UIDValidity
	}
	return box, err
}

func (s *session) search(criteria imap.SearchCriteria) ([]imap.UID, error) {
	found, err := s.UIDSearch(&criteria, nil).Wait()
	if err != nil {
		return nil, err
	}
	return found.AllUIDs(), nil
}

// idle waits until a message is announced or the time is up. Leaving IDLE shows whether the server is still there.
func (s *session) idle(ctx context.Context, wait, maxSilence time.Duration) error {
	return within(ctx, wait+maxSilence, s.conn, func() (err error) {
		var command *imapclient.IdleCommand
		if !s.Caps().Has(imap.CapIdle) {
			wait = min(wait, pollEvery)
		} else if command, err = s.Idle(); err != nil {
			return err
		}
		select {
		case <-s.arrival:
		case <-s.Closed():
		case <-time.After(wait):
		}
		if command == nil {
			return nil
		}
		if command.Close() != nil || command.Wait() != nil {
			return errors.New("the connection broke while waiting for mail")
		}
		return nil
	})
}
