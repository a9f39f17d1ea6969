// Package remote reads an inbox over IMAP and submits mail over SMTP. It guarantees that a command is sent only under
// a permit that reaches the server, that a password or token leaves only inside verified TLS, that reading changes
// nothing in the inbox, and that an error says truly whether a message may have been sent.
//
// It trusts the servers that the operator named, and never looks inside a message. Start with [NewServer].
package remote

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/engine"
)

const (
	commandTimeout  = time.Minute
	transferTimeout = 5 * time.Minute // for a message of 25 MB, or a thousand headers
)

// Access is how a server is reached and signed in to.
type Access struct {
	Client   *egress.Client
	TLSName  string // the name in the certificate, if it is not the URL's host
	User     string // if the URL names none
	Password string
	Tokens   egress.TokenSource // in place of the password
}

// A Server is an IMAP or submission server, and an account on it.
type Server struct {
	access               Access
	scheme, host, origin string
}

// NewServer checks a URL of one of the schemes. No error quotes the URL, which may hold a password.
func NewServer(rawURL string, access Access, schemes ...string) (*Server, error) {
	u, err := url.Parse(rawURL)
	if err != nil || !slices.Contains(schemes, u.Scheme) || u.Hostname() == "" {
		return nil, fmt.Errorf("write %s://USER@HOST, or the path of a Maildir", strings.Join(schemes, ":// or "))
	}
	if _, has := u.User.Password(); has {
		return nil, errors.New("it holds a password: take it out, and set mail.password_file or mail.password_env")
	}
	if path := strings.Trim(u.Path, "/"); path != "" && !strings.EqualFold(path, "INBOX") || u.RawQuery != "" {
		return nil, errors.New("it has a path or a query: end it after the host or port")
	}
	if u.Scheme == "smtp" && u.Port() == "" {
		u.Host += ":587"
	}
	access.User = cmp.Or(u.User.Username(), access.User)
	origin, err := engine.Origin(u.Scheme + "://" + u.Host)
	if err != nil {
		return nil, err
	}
	if access.Password == "" && access.Tokens == nil {
		return nil, errors.New("there is no way to sign in: set mail.password_file, mail.password_env or mail.oauth")
	}
	normal, err := url.Parse(origin)
	if err != nil {
		return nil, err
	}
	return &Server{access: access, scheme: u.Scheme, host: normal.Hostname(), origin: origin}, nil
}

// Origins returns all that a connection reaches: the server, and the place where its token is renewed.
func (s *Server) Origins() []string {
	if s.access.Tokens != nil {
		return []string{s.origin, s.access.Tokens.Origin()}
	}
	return []string{s.origin}
}

// A setupError will come again until a person changes something.
type setupError struct{ error }

// dial returns a bare connection. A refusal by the guard does not stay a refusal, which would close the work: a name
// resolves to a private address for as long as a network shows its sign-in page.
func (s *Server) dial(ctx context.Context, p engine.Permit) (net.Conn, error) {
	conn, err := s.access.Client.Dialer.Dial(ctx, p, s.origin)
	if errors.Is(err, engine.ErrRefused) {
		return nil, handshakeError{setupError{errors.New(err.Error())}}
	}
	return conn, err
}

func (s *Server) tls() *tls.Config {
	return &tls.Config{
		ServerName: cmp.Or(s.access.TLSName, s.host), RootCAs: s.access.Client.RootCAs, MinVersion: tls.VersionTLS12,
	}
}

// A handshakeError is a failure before TLS was set up, so before a password or a command was sent.
type handshakeError struct{ error }

func (e handshakeError) Unwrap() error { return e.error }

// notDone explains a failure after which nothing has happened.
func (s *Server) notDone(ctx context.Context, err error) error {
	class := engine.ErrNotDone
	if _, early := errors.AsType[handshakeError](err); early {
		class = engine.ErrNotSent
	}
	if _, bad := errors.AsType[*tls.CertificateVerificationError](err); bad {
		err = setupError{fmt.Errorf("%w: for a server of your own, see mail.ca_file and mail.tls_name", err)}
	} else if _, plain := errors.AsType[tls.RecordHeaderError](err); plain {
		err = setupError{errors.New("it does not speak TLS on this port: IMAP is usually on 993, " +
			"smtps:// on 465 and smtp:// on 587")}
	} else if ctx.Err() != nil {
		err = context.Cause(ctx) // the connection was closed for this reason
	}
	if errors.Is(err, engine.ErrNotDone) {
		return err
	}
	return fmt.Errorf("%w: %s: %w", class, s.origin, err)
}

var errSilent = errors.New("the server did not answer in time")

// within closes the connection unless do returns in time, which is the only way to end a library's wait.
func within(ctx context.Context, limit time.Duration, conn net.Conn, do func() error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, errSilent)
	defer cancel()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	err := do()
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
