package proxy

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/writ-engine/writ/internal/lazyregexp"
)

// How long a client may stay silent in a new tunnel. Some protocols begin with the server's greeting.
const firstBytesWait = 10 * time.Second

// A tunnel is the inside of a CONNECT. It leads to the proxy's own server, and never to the host that it names.
type tunnel struct {
	net.Conn
	reader    io.Reader
	authority string // host:port, as the CONNECT had it

	mu    sync.Mutex
	batch *bufio.Writer // while there is one
}

func (t *tunnel) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.batch != nil {
		return t.batch.Write(p)
	}
	return t.Conn.Write(p)
}

// A batch has room for a piece, and for what HTTP and TLS add to it.
var batches = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, pieceOfAnswer+16<<10) }}

// atOnce sends all that write writes in one system call. TLS would make one for each 16 KiB.
func (t *tunnel) atOnce(write func() error) error {
	if t == nil {
		return write()
	}
	batch, _ := batches.Get().(*bufio.Writer)
	defer batches.Put(batch)
	batch.Reset(t.Conn)
	t.mu.Lock()
	t.batch = batch
	t.mu.Unlock()
	err := write()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.batch = nil
	return cmp.Or(err, batch.Flush())
}

func (t *tunnel) Read(p []byte) (int, error) { return t.reader.Read(p) }

type tunnelKey struct{}

func withTunnel(ctx context.Context, conn net.Conn) context.Context {
	if secured, isTLS := conn.(*tls.Conn); isTLS {
		conn = secured.NetConn()
	}
	if t, inside := conn.(*tunnel); inside {
		return context.WithValue(ctx, tunnelKey{}, t)
	}
	return ctx
}

// tunnelOf returns the one that a request came through, or nil.
func tunnelOf(ctx context.Context) *tunnel {
	t, _ := ctx.Value(tunnelKey{}).(*tunnel)
	return t
}

var (
	errProtocol = errors.New("only HTTP and HTTPS can pass, since policy cannot read any other protocol: " +
		"use an https:// URL")
	requestStart = lazyregexp.New(`^[A-Z]{3}[A-Z ]`)
)

// connect opens no connection. It only finds out whether TLS or plain HTTP follows, and serves that.
func (p *Proxy) connect(w http.ResponseWriter, r *http.Request) {
	host, _, err := net.SplitHostPort(r.Host)
	if err != nil {
		http.Error(w, "A CONNECT names a host and a port.", http.StatusBadRequest)
		return
	}
	conn, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer context.AfterFunc(p.tunnels.open, func() { _ = conn.Close() })()
	_ = conn.SetDeadline(time.Now().Add(firstBytesWait)) // after any error, the peek fails too
	_, _ = io.WriteString(conn, "HTTP/1.1 200 Connection established\r\n\r\n")
	early, _ := buffered.Peek(buffered.Reader.Buffered()) // a client need not wait for that answer
	reader := bufio.NewReader(io.MultiReader(bytes.NewReader(early), conn))
	first, err := reader.Peek(4)
	_ = conn.SetDeadline(time.Time{})

	const handshake = 0x16
	switch t := (&tunnel{Conn: conn, reader: reader, authority: r.Host}); {
	case err == nil && first[0] == handshake:
		p.tunnels.add(tls.Server(t, &tls.Config{
			MinVersion: tls.VersionTLS12, NextProtos: []string{"http/1.1", "http/1.0"},
			GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
				return p.authority.issue(cmp.Or(hello.ServerName, host)) // another name is refused later, with the reason
			},
		}))
	case err == nil && requestStart.Match(first):
		p.tunnels.add(t)
	case errors.Is(err, io.EOF):
		_ = conn.Close()
	default:
		ctx := context.WithoutCancel(r.Context())
		p.decide(ctx, &exchange{params: paramsFor(http.MethodConnect, "tcp://"+r.Host), fault: errProtocol})
		_, _ = fmt.Fprintf(conn, "Writ refuses this connection: %v.\r\n", errProtocol)
		_ = conn.Close()
	}
}

// tunnels is the listener on which the proxy's server accepts them.
type tunnels struct {
	conns chan net.Conn
	open  context.Context
	close func()
}

func newTunnels() *tunnels {
	open, cancel := context.WithCancel(context.Background())
	return &tunnels{make(chan net.Conn), open, cancel}
}

func (l *tunnels) add(conn net.Conn) {
	select {
	case l.conns <- conn:
	case <-l.open.Done():
		_ = conn.Close()
	}
}

func (l *tunnels) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.open.Done():
		return nil, net.ErrClosed
	}
}

func (l *tunnels) Close() error {
	l.close()
	return nil
}

func (*tunnels) Addr() net.Addr { return &net.UnixAddr{} }
