package remote

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/emersion/go-smtp"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/internal/lazyregexp"
)

const (
	finalReplyTimeout = 10 * time.Minute // RFC 5321 gives a server this long after the final dot
	finalReplyGrace   = 30 * time.Second // how much of that is left once the caller has stopped waiting
	quitTimeout       = 5 * time.Second
)

// These servers file what they send in Sent.
var selfFiling = []string{"smtp.gmail.com", "smtp.googlemail.com", "smtp.office365.com", "smtp-mail.outlook.com"}

// FilesCopies reports whether the server is known to put what it sends in Sent.
func (s *Server) FilesCopies() bool { return slices.Contains(selfFiling, s.host) }

// An Envelope says who sends a message and who gets it.
type Envelope struct {
	From   string
	Owners []string // nothing is sent unless the server accepts each of these
	Guests []string
}

// A submission is a connection on which the server has accepted an envelope.
type submission struct {
	*smtp.Client
	conn    net.Conn
	refused []string // a sentence for each guest who will not get the message
}

// Submit sends a message once, and says which guests the server refused for good. An error wraps [engine.ErrNotDone]
// or [engine.ErrRefused] only if the final dot was never written, or the server answered it with a refusal.
func (s *Server) Submit(ctx context.Context, p engine.Permit, e Envelope, data []byte) (refused []string, err error) {
	sub, err := s.begin(ctx, p, e)
	if err != nil {
		return nil, err
	}
	defer sub.end(ctx)
	var w *smtp.DataCommand
	if err := within(ctx, transferTimeout, sub.conn, func() (err error) {
		if w, err = sub.Data(); err == nil {
			_, err = w.Write(data)
		}
		return err
	}); err != nil {
		return nil, s.unsent(ctx, "the message", err)
	}

	// From here on the server may have the message. To hang up at once would make every interruption an unknown.
	waiting, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(finalReplyGrace, giveUp) })()
	switch err := within(waiting, finalReplyTimeout, sub.conn, w.Close); {
	case err == nil:
		return sub.refused, nil
	case replyClass(err) == 4 || replyClass(err) == 5:
		return nil, s.unsent(waiting, "the message", err)
	default:
		return nil, fmt.Errorf("%s did not say whether it took the message (%w): look in the owner's inbox", s.origin, err)
	}
}

// Check signs in and has the envelope accepted, and sends no message.
func (s *Server) Check(ctx context.Context, p engine.Permit, e Envelope) error {
	sub, err := s.begin(ctx, p, e)
	if err == nil {
		sub.end(ctx)
	}
	return err
}

func (s *Server) begin(ctx context.Context, p engine.Permit, e Envelope) (*submission, error) {
	secret, err := s.secret(ctx, p)
	if err != nil {
		return nil, s.notDone(ctx, err)
	}
	conn, err := s.dial(ctx, p)
	if err != nil {
		return nil, s.notDone(ctx, err)
	}
	sub := &submission{conn: conn}
	// A refusal of the connection or the sign-in is about the account, and is no reason to give up this message.
	if err = within(ctx, commandTimeout, conn, func() error { return s.open(sub, secret) }); err != nil {
		err = s.notDone(ctx, err)
	} else {
		err = s.address(ctx, sub, e)
	}
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	return sub, nil
}

func (s *Server) open(sub *submission, secret string) (err error) {
	if s.scheme == "smtps" {
		sub.Client = smtp.NewClient(tls.Client(sub.conn, s.tls()))
	} else if sub.Client, err = smtp.NewClientStartTLS(sub.conn, s.tls()); err != nil {
		return fmt.Errorf("no STARTTLS (%w): smtp:// is for port 587, and smtps:// for 465", err)
	}
	err = sub.Hello("localhost") // the library makes the TLS handshake only now
	if state, _ := sub.TLSConnectionState(); err != nil && !state.HandshakeComplete {
		return handshakeError{err}
	} else if err != nil {
		return err
	}
	l := s.login(secret, sub.SupportsAuth("PLAIN"))
	if err := sub.Auth(l); err != nil {
		return s.refused(l, err, replyClass(err) != 5)
	}
	return nil
}

func (s *Server) address(ctx context.Context, sub *submission, e Envelope) error {
	to := slices.Concat(e.Owners, e.Guests)
	foreign := func(address string) bool {
		return strings.ContainsFunc(address, func(r rune) bool { return r > unicode.MaxASCII })
	}
	options := &smtp.MailOptions{UTF8: foreign(e.From) || slices.ContainsFunc(to, foreign)}
	if able, _ := sub.Extension("SMTPUTF8"); options.UTF8 && !able {
		return fmt.Errorf("%w: %s cannot carry an address with letters outside ASCII", engine.ErrRefused, s.origin)
	}
	if err := within(ctx, commandTimeout, sub.conn, func() error { return sub.Mail(e.From, options) }); err != nil {
		return s.unsent(ctx, "the sender "+e.From, err)
	}
	for i, address := range to {
		err := within(ctx, commandTimeout, sub.conn, func() error { return sub.Rcpt(address, nil) })
		if i >= len(e.Owners) && refusedForGood(err) && len(sub.refused) < len(to)-1 {
			sub.refused = append(sub.refused, fmt.Sprintf("the server refused the recipient %s: %.200q", address, err))
		} else if err != nil {
			return s.unsent(ctx, "the recipient "+address, err)
		}
	}
	return nil
}

// Gmail and Microsoft answer 5xx when an account has used up its sending quota, although that passes within a day.
var quotaSpent = lazyregexp.New(`(?i)daily .*(limit|quota) exceeded|SubmissionQuotaExceeded`)

func refusedForGood(err error) bool {
	return replyClass(err) == 5 && !quotaSpent.MatchString(err.Error())
}

// unsent explains why nothing was sent.
func (s *Server) unsent(ctx context.Context, what string, err error) error {
	if refusedForGood(err) {
		return fmt.Errorf("%w: %s refused %s: %w", engine.ErrRefused, s.origin, what, err)
	}
	return s.notDone(ctx, fmt.Errorf("it did not take %s: %w", what, err))
}

// replyClass returns the first digit of the server's answer, or 0 if the error is not one.
func replyClass(err error) int {
	if answer, ok := errors.AsType[*smtp.SMTPError](err); ok {
		return answer.Code / 100
	}
	return 0
}

// end says goodbye. Whether that works changes nothing.
func (sub *submission) end(ctx context.Context) {
	_ = within(ctx, quitTimeout, sub.conn, sub.Quit)
	_ = sub.conn.Close()
}
