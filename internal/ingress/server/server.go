// Package server is the listener that the console and the API share. It guarantees that nothing but loopback is served
// without TLS or a declared proxy, that no handler sees a foreign Host or Origin or more than 1 MiB of body, and that
// slow or idle clients cannot keep others out. Who may do what is left to the handlers. Start with [Listen].
package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/url"
	"time"
)

// Patience is how long a client has to send a request, and again to take its answer.
const Patience = 30 * time.Second

// Config says where to listen, and how browsers and agents get there.
type Config struct {
	Listen            string
	URL               string // optional: the address that they use
	CertFile, KeyFile string
	BehindProxy       bool
	Log               *log.Logger
}

// A Server is bound to its address, and serves nothing yet.
type Server struct {
	Config
	listener net.Listener
	tls      *tls.Config
	public   *url.URL
}

// Listen checks the configuration, and only then binds.
func Listen(c Config) (*Server, error) {
	s := &Server{Config: c, public: new(url.URL)}
	if _, _, err := net.SplitHostPort(c.Listen); err != nil {
		return nil, fmt.Errorf("the address %q is not HOST:PORT, such as 127.0.0.1:8377", c.Listen)
	}
	address, err := net.ResolveTCPAddr("tcp", c.Listen)
	if err != nil {
		return nil, err
	}
	if c.URL != "" {
		if s.public, err = ParseURL(c.URL); err != nil {
			return nil, err
		}
	}
	if c.CertFile != "" || c.KeyFile != "" {
		pair, err := tls.LoadX509KeyPair(c.CertFile, c.KeyFile)
		if err != nil {
			return nil, fmt.Errorf("TLS needs a certificate and its key as PEM files, in --tls-cert and --tls-key: %w", err)
		}
		s.tls = &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12}
	}
	if !address.IP.IsLoopback() && s.tls == nil && !c.BehindProxy {
		return nil, fmt.Errorf("%s is not loopback, so tokens would cross a network in the clear: give --tls-cert and "+
			"--tls-key, or --behind-proxy if a proxy in front does TLS", c.Listen)
	}
	if s.listener, err = net.ListenTCP("tcp", address); err != nil {
		return nil, fmt.Errorf("%w: name another address with --listen", err)
	}
	return s, nil
}

// ParseURL reads the address at which the console is reached.
func ParseURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Hostname() == "" || u.User != nil ||
		(u.Path != "" && u.Path != "/") || u.RawQuery+u.Fragment != "" {
		return nil, errors.New("the console's URL must be like https://writ.example.com, with no path or user")
	}
	return u, nil
}

// Port is the one that it got.
func (s *Server) Port() int { return s.address().Port }

func (s *Server) address() *net.TCPAddr { return s.listener.Addr().(*net.TCPAddr) }

// Secure reports whether browsers reach it over TLS.
func (s *Server) Secure() bool { return s.public.Scheme == "https" || s.URL == "" && s.tls != nil }

// Exposed reports whether other machines may reach it.
func (s *Server) Exposed() bool { return s.BehindProxy || s.URL != "" || !s.address().IP.IsLoopback() }

// Serve serves until the context ends. It then finishes what is in flight, and returns nil.
func (s *Server) Serve(ctx context.Context, handler http.Handler) error {
	clients := &crowd{most: maxConnections}
	server := &http.Server{
		Handler: s.guard(handler), ErrorLog: s.Log, ConnState: clients.track, ConnContext: clients.attach,
		ReadHeaderTimeout: 5 * time.Second, ReadTimeout: Patience, WriteTimeout: Patience, IdleTimeout: Patience,
		MaxHeaderBytes: 16 << 10,
	}
	listener := s.listener
	if s.tls != nil { // it offers no HTTP/2, so a connection has one request at a time
		listener = tls.NewListener(listener, s.tls)
	}
	ended := make(chan error, 1)
	go func() { ended <- server.Serve(listener) }()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
	}
	// Only what was kept has begun to have an effect. The others get a moment.
	impatient := time.AfterFunc(2*time.Second, clients.dismiss)
	defer impatient.Stop()
	return server.Shutdown(context.WithoutCancel(ctx))
}

// Close gives up the address of a server that will not serve.
func (s *Server) Close() error { return s.listener.Close() }
