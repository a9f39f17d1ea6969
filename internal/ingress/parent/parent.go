// Package parent carries `writ hook` and `writ mcp` from inside a sandbox to the Writ that made it. A request can name
// no agent, run, tier or project, and there is none for anything else. Start with [Server.Serve].
package parent

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"golang.org/x/net/netutil"

	"github.com/writ-engine/writ/internal/ingress/hook"
	"github.com/writ-engine/writ/internal/ingress/hook/install"
)

// These bound the memory that the sandbox can make its parent use.
const (
	maxConnections = 64
	maxHooks       = 4
)

// A request is a connection's first line. After it comes the hook's input, or MCP.
type request struct {
	Gateway    bool   `json:"gateway,omitempty"`
	Host       string `json:"host,omitempty"`
	Unattended bool   `json:"unattended,omitempty"`
}

// A reply is the first line back.
type reply struct {
	Answer hook.Answer `json:"answer"`
	Error  string      `json:"error,omitempty"`
}

// A Server answers one sandbox. What its functions return is shown inside.
type Server struct {
	Hook    func(context.Context, hook.Call) (hook.Answer, error)
	Gateway func(ctx context.Context, in io.Reader, out io.Writer) error // nil if there are no servers
}

// Serve closes the listener when the context ends, and returns once each connection has ended.
func (s Server) Serve(ctx context.Context, l net.Listener) {
	l = netutil.LimitListener(l, maxConnections)
	defer context.AfterFunc(ctx, func() { _ = l.Close() })()
	var connections sync.WaitGroup
	defer connections.Wait()
	hooks := make(chan struct{}, maxHooks)
	for {
		conn, err := l.Accept()
		if errors.Is(err, net.ErrClosed) || ctx.Err() != nil && err != nil {
			return
		} else if err != nil { // out of descriptors, for now
			time.Sleep(100 * time.Millisecond)
			continue
		}
		connections.Go(func() {
			defer conn.Close()
			defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
			s.answer(ctx, conn, hooks)
		})
	}
}

// answer ignores errors in writing: the caller has then left, and blocks its call.
func (s Server) answer(ctx context.Context, conn net.Conn, hooks chan struct{}) {
	_ = conn.SetDeadline(time.Now().Add(install.Deadline))
	in, out := bufio.NewReader(conn), json.NewEncoder(conn)
	var r request
	line, err := in.ReadSlice('\n')
	switch {
	case err != nil || json.Unmarshal(line, &r) != nil:
		_ = out.Encode(reply{Error: "this socket is only for `writ hook` and `writ mcp`"})
	case r.Gateway && s.Gateway == nil:
		_ = out.Encode(reply{Error: "writ.yaml names no MCP server: add one under mcp.servers, outside the sandbox"})
	case r.Gateway:
		_ = errors.Join(out.Encode(reply{}), conn.SetDeadline(time.Time{}), s.Gateway(ctx, in, conn))
	default:
		hooks <- struct{}{}
		defer func() { <-hooks }()
		_ = out.Encode(s.hook(ctx, r, in))
	}
}

func (s Server) hook(ctx context.Context, r request, in io.Reader) (result reply) {
	ctx, cancel := context.WithTimeout(ctx, install.Deadline)
	defer cancel()
	call, err := hook.Find(r.Host).Read("", in) // a call for the gateway is not sent here
	if err == nil {
		call.Asks = call.Asks && !r.Unattended
		result.Answer, err = s.Hook(ctx, call)
	}
	if err != nil {
		return reply{Error: err.Error()}
	}
	return result
}

// Hook asks the parent about a call, which was read from input.
func Hook(conn *net.UnixConn, call hook.Call, input []byte) (hook.Answer, error) {
	err := json.NewEncoder(conn).Encode(request{Host: call.Host.Name, Unattended: !call.Asks})
	if err == nil {
		_, err = conn.Write(input)
	}
	if err := errors.Join(err, conn.CloseWrite()); err != nil {
		return hook.Answer{}, err
	}
	return readReply(bufio.NewReader(conn))
}

// Gateway joins a host's two streams to the parent's gateway, until that ends.
func Gateway(conn *net.UnixConn, in io.Reader, out io.Writer) error {
	if err := json.NewEncoder(conn).Encode(request{Gateway: true}); err != nil {
		return err
	}
	answers := bufio.NewReader(conn)
	if _, err := readReply(answers); err != nil {
		return err
	}
	go func() {
		_, _ = io.Copy(conn, in) // however it ends, the gateway is told that the host has left
		_ = conn.CloseWrite()
	}()
	_, err := io.Copy(out, answers)
	return err
}

func readReply(from *bufio.Reader) (hook.Answer, error) {
	var r reply
	line, err := from.ReadBytes('\n')
	if err == nil {
		err = json.Unmarshal(line, &r)
	}
	if err != nil {
		return hook.Answer{}, fmt.Errorf("no answer came from outside the sandbox: %w", err)
	} else if r.Error != "" {
		return hook.Answer{}, errors.New(r.Error)
	}
	return r.Answer, nil
}
