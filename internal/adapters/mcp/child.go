package mcp

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"go.uber.org/zap"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/internal/plainjson"
	"github.com/writ-engine/writ/internal/secret"
)

// grace is how long a child has to end after its input has closed, and again after SIGTERM.
const grace = time.Second

// A child is a server's process, and the connection on its standard streams.
type child struct {
	group   *group
	stdin   io.WriteCloser
	stdout  *os.File
	lines   *bufio.Reader
	timeout time.Duration

	writing  sync.Mutex
	closing  sync.Once
	lastLine atomic.Pointer[string] // on stderr
	exited   chan struct{}
	state    *os.ProcessState // once it has exited
}

func startChild(c Config, secrets secret.Set, log *zap.Logger) (*child, error) {
	cmd := exec.Command(c.Command, c.Args...) //nolint:gosec // the operator names the command
	cmd.Dir, cmd.Env, cmd.WaitDelay = c.Dir, []string{}, grace
	for _, name := range inherited {
		if value, set := os.LookupEnv(name); set {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	cmd.Env = append(cmd.Env, c.Env...)

	// Not StdoutPipe, which Wait would close on a last answer that is still unread.
	stdout, theirs, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	k := &child{
		stdout: stdout, lines: bufio.NewReaderSize(stdout, 64<<10), timeout: c.Timeout, exited: make(chan struct{}),
	}
	stderr, logged := io.Pipe()
	cmd.Stdout, cmd.Stderr = theirs, logged
	if k.stdin, err = cmd.StdinPipe(); err == nil {
		k.group, err = startGroup(cmd)
	}
	if err != nil {
		_ = stdout.Close() // nothing was read
		if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("%w: install it, or write its whole path as the command", err)
		}
		return nil, err
	}
	var relayed sync.WaitGroup
	relayed.Go(func() { k.relay(stderr, c.Name, secrets, log) })
	go func() {
		_ = cmd.Wait() // the state says how it ended
		k.group.kill()
		_ = logged.Close()
		relayed.Wait()
		k.state = cmd.ProcessState
		close(k.exited)
	}()
	return k, nil
}

// relay logs whole lines only, since a secret that is cut in two cannot be masked.
func (k *child) relay(stderr io.Reader, name string, secrets secret.Set, log *zap.Logger) {
	// Nor can one of several lines, so each of its lines counts as a secret.
	secrets = secret.NewSet(strings.Split(strings.Join(secrets, "\n"), "\n")...).Long()
	lines := bufio.NewScanner(stderr)
	lines.Buffer(nil, maxMessage)
	for lines.Scan() {
		if line := fmt.Sprintf("%.1000s", strings.TrimSpace(secrets.Mask(lines.Text()))); line != "" {
			k.lastLine.Store(&line)
			log.Info(fmt.Sprintf("the server %s says %q", name, line))
		}
	}
	_, _ = io.Copy(io.Discard, stderr) // a full pipe would stop the child
}

// exit says how the child ended, or nil if it goes on. Its pipes close a moment before that is known.
func (k *child) exit() error {
	select {
	case <-time.After(grace / 5):
		return nil
	case <-k.exited:
	}
	if line := k.lastLine.Load(); line != nil {
		return fmt.Errorf("it ended with %s, and last said %.200q", k.state, *line)
	}
	return fmt.Errorf("it ended with %s", k.state)
}

// Read passes over lines that are no messages, such as a banner.
func (k *child) Read(context.Context) (jsonrpc.Message, error) {
	for {
		line, err := k.readLine()
		if m, notMessage := decodeMessage(line); notMessage == nil {
			return m, nil
		} else if err != nil {
			return nil, err
		}
	}
}

// readLine returns a last line without an end beside the error. A Scanner would search a long line again for each
// piece of it that arrives.
func (k *child) readLine() ([]byte, error) {
	var pieces [][]byte
	for size := 0; ; {
		piece, err := k.lines.ReadSlice('\n')
		if size += len(piece); size > maxMessage {
			return nil, errors.New("it wrote a message of more than 16 MiB")
		}
		if pieces = append(pieces, bytes.Clone(piece)); !errors.Is(err, bufio.ErrBufferFull) {
			return bytes.Join(pieces, nil), err
		}
	}
}

func decodeMessage(line []byte) (jsonrpc.Message, error) {
	if outline, long := plainjson.Outline(line); !long.Empty() {
		m, _ := jsonrpc.DecodeMessage(outline)
		if answer, ok := m.(*jsonrpc.Response); ok && answer.Error == nil {
			answer.Result = long.Fill(answer.Result)
			return answer, nil
		}
	}
	return jsonrpc.DecodeMessage(line)
}

func (k *child) Write(ctx context.Context, m jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(m)
	k.writing.Lock()
	defer k.writing.Unlock()
	n := 0
	if err = cmp.Or(err, ctx.Err()); err == nil {
		// A line cannot be taken back half written, so a child that does not read is ended.
		defer time.AfterFunc(k.timeout, k.group.kill).Stop()
		n, err = k.stdin.Write(append(data, '\n'))
	}
	if err != nil && n == 0 {
		return notActedOn{fmt.Errorf("%w: nothing was sent to the server: %w", engine.ErrNotSent, err)}
	}
	return err
}

// Close asks the child to end, then tells it to, then ends it and all that it has started.
func (k *child) Close() error {
	k.closing.Do(func() {
		_ = k.stdin.Close() // it may have ended already
		for _, next := range []func(){k.group.terminate, k.group.kill} {
			select {
			case <-k.exited:
			case <-time.After(grace):
				next()
			}
		}
		<-k.exited
		_ = k.stdout.Close()
	})
	return nil
}

func (*child) SessionID() string { return "" }
