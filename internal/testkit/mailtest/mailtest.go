// Package mailtest is a scripted mail provider for tests: one account on an IMAP server and a submission server, both
// on loopback with TLS. It stands in for what a real server does not do on request, such as XOAUTH2 or a refusal at a
// chosen step. Start with [New].
package mailtest

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"io"
	"log"
	"net"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/emersion/go-imap/v2/imapserver/imapmemserver"
)

// The account.
const (
	User     = "assistant@example.com"
	Password = "scripted mail passphrase"
)

// A Script says how a server differs from the usual one.
type Script struct {
	Mechanisms []string                // those offered; nil offers PLAIN
	ValidToken func(token string) bool // for XOAUTH2
	NoStartTLS bool
	// Answer is asked at each step of a submission: "MAIL", "RCPT address" and "DATA". Nil goes on, a
	// *smtp.SMTPError is the answer, and [ErrHangUp] takes the message and says nothing.
	Answer func(step string) error
	// Serve is asked at each fetch of a whole message. An *imap.Error is the answer.
	Serve func() error
	// Session and Conn, if set, wrap each IMAP session and each connection, for faults of a test's own.
	Session func(Session) Session
	Conn    func(net.Conn) net.Conn
}

// ErrHangUp makes the submission server close the connection in place of an answer.
var ErrHangUp = errors.New("hang up")

// A Server is safe for concurrent use, and lasts as long as the test.
type Server struct {
	IMAPS, SMTPS, SMTP string // origins

	t      testing.TB
	script Script
	user   *imapmemserver.User

	mu       sync.Mutex
	conns    []net.Conn
	logins   []string
	accepted []Mail
}

// New starts a server whose inbox is empty.
func New(t testing.TB, script Script) *Server {
	t.Helper()
	if script.Mechanisms == nil {
		script.Mechanisms = []string{"PLAIN"}
	}
	s := &Server{t: t, script: script, user: imapmemserver.NewUser(User, Password)}
	s.must(s.user.Create("INBOX", nil))
	s.serveIMAP()
	s.serveSMTP()
	return s
}

func (s *Server) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// TLS serves a certificate for 127.0.0.1 and example.com that is its own authority.
var TLS = sync.OnceValue(func() *tls.Config {
	lender := httptest.NewTLSServer(nil)
	defer lender.Close()
	return &tls.Config{Certificates: lender.TLS.Certificates, MinVersion: tls.VersionTLS12}
})

// Authority returns the certificate of [TLS] as a CA file holds it.
func Authority() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: TLS().Certificates[0].Certificate[0]})
}

// Roots trusts the [Authority] alone.
func Roots() *x509.CertPool {
	pool := x509.NewCertPool()
	pool.AppendCertsFromPEM(Authority())
	return pool
}

var quiet = log.New(io.Discard, "", 0)

// Logins returns each password or token that was presented, right or wrong.
func (s *Server) Logins() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.logins)
}

func (s *Server) admits(user, secret string, isToken bool) bool {
	s.mu.Lock()
	s.logins = append(s.logins, secret)
	s.mu.Unlock()
	if isToken {
		return user == User && s.script.ValidToken(secret)
	}
	return user == User && secret == Password
}

// An exchange is the server's side of one SASL mechanism.
type exchange struct {
	*Server
	mechanism string
	refusal   error
	heard     []string
}

func (e *exchange) Next(response []byte) (challenge []byte, done bool, err error) {
	if response == nil || !slices.Contains(e.script.Mechanisms, e.mechanism) {
		return nil, false, e.refusal
	}
	e.heard = append(e.heard, string(response))
	var ok bool
	switch first := len(e.heard) == 1; {
	case e.mechanism == "PLAIN":
		user, password, _ := strings.Cut(strings.TrimPrefix(e.heard[0], "\x00"), "\x00")
		ok = e.admits(user, password, false)
	case e.mechanism == "LOGIN" && first:
		return []byte("Password:"), false, nil
	case e.mechanism == "LOGIN":
		ok = e.admits(e.heard[0], e.heard[1], false)
	case first: // XOAUTH2 reports a failure as a challenge, and refuses only once that is answered
		user, token, _ := strings.Cut(e.heard[0], "\x01auth=Bearer ")
		user, hasUser := strings.CutPrefix(user, "user=")
		token, hasEnd := strings.CutSuffix(token, "\x01\x01")
		ok = hasUser && hasEnd && e.admits(user, token, true)
		if !ok {
			return []byte(`{"status":"401","schemes":"bearer"}`), false, nil
		}
	}
	if !ok {
		return nil, false, e.refusal
	}
	return nil, true, nil
}

// Drop closes every connection.
func (s *Server) Drop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.conns {
		_ = c.Close() // it may be closed already
	}
}

type listener struct {
	net.Listener
	server *Server
}

func (s *Server) listen() net.Listener {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	s.must(err)
	s.t.Cleanup(func() {
		_ = l.Close() // the server on it may have done so
		s.Drop()
	})
	return listener{l, s}
}

func (l listener) Accept() (net.Conn, error) {
	c, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	if wrap := l.server.script.Conn; wrap != nil {
		c = wrap(c)
	}
	l.server.mu.Lock()
	defer l.server.mu.Unlock()
	l.server.conns = append(l.server.conns, c)
	return c, nil
}
