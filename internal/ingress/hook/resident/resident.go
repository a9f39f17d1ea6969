// Package resident lets `writ hook` have a running Writ decide a call, so that it need not compile the bundle. They
// meet at a socket that only their user can open. Start with [Listen] or [Dial].
//
// The socket is state/hook.sock. The server answers only if it would decide the same: it is the same program with the
// same writ.yaml, no WRIT_ variable overrides that, and it has the hook's user, home, view of the file system and
// secrets. The hook reads the bundle for each call, so an edit counts at once. The hook decides alone in any other
// case, and also if the ledger is outside state, the socket's path is longer than 100 bytes, or the server has not
// greeted it in 2 seconds. Once it has asked, a failure blocks the call.
package resident

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"sync"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/ingress/hook"
)

// ErrAlone means that nothing was decided, and the hook must do that itself. After any other error it must block.
var ErrAlone = errors.New("no running Writ decides as this hook would")

// A Request is a call, with all that the hook's own process would have added to it.
type Request struct {
	Setup  Setup
	Bundle string // its digest

	Agent         string
	Tier          engine.Tier
	Host, Gateway string
	Input         []byte // the host's
	Project       string
	Asks          bool
	Deadline      time.Time
}

// A Setup is what a process decides by, besides the bundle.
type Setup struct {
	Digest    string
	Variables []string // a digest of each that is set, and that the configuration may name
}

// Call reads the call, as the hook has.
func (r Request) Call() (hook.Call, error) {
	call, err := hook.Find(r.Host).Read(r.Gateway, bytes.NewReader(r.Input))
	call.Place.Project, call.Asks = r.Project, r.Asks
	return call, err
}

type reply struct {
	Answer hook.Answer
	Alone  bool
	Error  string
}

const (
	socketMode = fs.ModeSocket | 0o600
	maxRequest = 2 * action.MaxSize // in Base64
	readWithin = 5 * time.Second

	greeting    = "\n"
	greetWithin = 2 * time.Second
)

// Dial returns [ErrAlone] unless a process listens at a private socket, and greets.
func Dial(ctx context.Context, path string) (net.Conn, error) {
	if info, err := os.Lstat(path); err != nil || info.Mode() != socketMode {
		return nil, ErrAlone
	}
	conn, err := new(net.Dialer).DialContext(ctx, "unix", path)
	if err != nil { // its process was killed
		return nil, ErrAlone
	}
	// The kernel also accepts for a process that is paused, as by Ctrl+Z. Nothing has been asked yet.
	_ = conn.SetReadDeadline(time.Now().Add(greetWithin))
	_, err = io.ReadFull(conn, make([]byte, len(greeting)))
	if errors.Join(err, conn.SetReadDeadline(time.Time{})) != nil {
		_ = conn.Close()
		return nil, ErrAlone
	}
	return conn, nil
}

// Ask puts one request. It waits until the connection ends.
func Ask(conn net.Conn, r Request) (hook.Answer, error) {
	var answer reply
	err := json.NewEncoder(conn).Encode(r)
	if err == nil {
		err = json.NewDecoder(conn).Decode(&answer)
	}
	switch {
	case err != nil:
		return hook.Answer{}, fmt.Errorf("`writ serve` was asked, and gave no answer: %w: make the call again", err)
	case answer.Alone:
		return hook.Answer{}, ErrAlone
	case answer.Error != "":
		return hook.Answer{}, errors.New(answer.Error)
	}
	return answer.Answer, nil
}

// A Decider answers a request, or returns [ErrAlone].
type Decider func(context.Context, Request) (hook.Answer, error)

// Listen takes the socket over from any earlier process, and answers until stop is called. That waits for the calls
// that have been asked.
func Listen(path string, decide Decider) (stop func(), err error) {
	// No hook finds the socket before it is private.
	draft := fmt.Sprintf("%s.%d", path, os.Getpid())
	_ = os.Remove(draft)
	l, err := net.Listen("unix", draft)
	if err != nil {
		return nil, err
	}
	own, err := os.Lstat(draft)
	if err = errors.Join(err, os.Chmod(draft, socketMode), os.Rename(draft, path)); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	var calls sync.WaitGroup
	calls.Go(func() {
		for {
			if conn, err := l.Accept(); errors.Is(err, net.ErrClosed) {
				return
			} else if err != nil { // out of descriptors, for now
				time.Sleep(100 * time.Millisecond)
			} else {
				calls.Go(func() { decide.answer(conn) })
			}
		}
	})
	return func() {
		if now, err := os.Lstat(path); err == nil && os.SameFile(now, own) {
			_ = os.Remove(path)
		}
		_ = l.Close()
		calls.Wait()
	}, nil
}

// answer ignores errors in writing: the hook has then left, and blocks its call.
func (decide Decider) answer(conn net.Conn) {
	defer conn.Close()
	_, _ = io.WriteString(conn, greeting)
	_ = conn.SetReadDeadline(time.Now().Add(readWithin))
	var r Request
	result := reply{Alone: true} // as for a hook of another release
	if json.NewDecoder(io.LimitReader(conn, maxRequest)).Decode(&r) == nil {
		ctx, cancel := context.WithDeadline(context.Background(), r.Deadline)
		defer cancel()
		var err error
		if result.Answer, err = decide(ctx, r); err != nil {
			result.Error = err.Error()
		}
		result.Alone = errors.Is(err, ErrAlone)
	}
	_ = json.NewEncoder(conn).Encode(result)
}
