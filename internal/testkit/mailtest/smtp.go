package mailtest

import (
	"crypto/tls"
	"errors"
	"io"
	"slices"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"
)

// A Mail is a message that the submission server took.
type Mail struct {
	From string
	To   []string
	Data string
}

// Accepted returns all that the submission server took, oldest first.
func (s *Server) Accepted() []Mail {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.accepted)
}

func (s *Server) serveSMTP() {
	server := smtp.NewServer(smtp.BackendFunc(func(c *smtp.Conn) (smtp.Session, error) {
		return &submission{server: s, conn: c}, nil
	}))
	server.ErrorLog = quiet
	server.AllowInsecureAuth = s.script.NoStartTLS
	if !s.script.NoStartTLS {
		server.TLSConfig = TLS()
	}
	implicit, plain := s.listen(), s.listen()
	s.SMTPS, s.SMTP = "smtps://"+implicit.Addr().String(), "smtp://"+plain.Addr().String()
	go func() { _ = server.Serve(tls.NewListener(implicit, TLS())) }() // each ends with its listener
	go func() { _ = server.Serve(plain) }()
}

type submission struct {
	server *Server
	conn   *smtp.Conn
	mail   Mail
}

func (s *submission) AuthMechanisms() []string { return s.server.script.Mechanisms }

func (s *submission) Auth(mechanism string) (sasl.Server, error) {
	return &exchange{Server: s.server, mechanism: mechanism, refusal: smtp.ErrAuthFailed}, nil
}

func (s *submission) Reset()        { s.mail = Mail{} }
func (s *submission) Logout() error { return nil }

func (s *submission) Mail(from string, _ *smtp.MailOptions) error {
	s.mail.From = from
	return s.answer("MAIL", func() {})
}

func (s *submission) Rcpt(to string, _ *smtp.RcptOptions) error {
	return s.answer("RCPT "+to, func() { s.mail.To = append(s.mail.To, to) })
}

func (s *submission) Data(r io.Reader) error {
	data, err := io.ReadAll(r)
	if err != nil {
		return err
	}
	return s.answer("DATA", func() {
		s.server.mu.Lock()
		defer s.server.mu.Unlock()
		s.mail.Data = string(data)
		s.server.accepted = append(s.server.accepted, s.mail)
	})
}

func (s *submission) answer(step string, take func()) (err error) {
	if s.server.script.Answer != nil {
		err = s.server.script.Answer(step)
	}
	if err == nil || errors.Is(err, ErrHangUp) {
		take()
	}
	if errors.Is(err, ErrHangUp) {
		_ = s.conn.Conn().Close() // the client notices
	}
	return err
}
