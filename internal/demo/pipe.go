package demo

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"time"
)

// A pipeServer serves HTTP over pipes in memory, so that the demo runs where even loopback is closed.
type pipeServer struct {
	conns chan net.Conn
	open  context.Context
	close context.CancelFunc
}

func serve(handler http.Handler) *pipeServer {
	s := &pipeServer{conns: make(chan net.Conn)}
	s.open, s.close = context.WithCancel(context.Background())
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
	go server.Serve(s) //nolint:errcheck // it ends with net.ErrClosed
	return s
}

func (s *pipeServer) connect(context.Context, netip.AddrPort) (net.Conn, error) {
	client, server := net.Pipe()
	s.conns <- server
	return client, nil
}

func (s *pipeServer) Accept() (net.Conn, error) {
	select {
	case conn := <-s.conns:
		return conn, nil
	case <-s.open.Done():
		return nil, net.ErrClosed
	}
}

func (s *pipeServer) Close() error {
	s.close()
	return nil
}

func (*pipeServer) Addr() net.Addr { return &net.TCPAddr{} }
