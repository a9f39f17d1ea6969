package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

// After SIGTERM or SIGHUP, the command has so long to end by itself.
const grace = 5 * time.Second

// A Sandbox is built, and starts its command at [Sandbox.Run].
type Sandbox struct {
	// Proxy takes the connections to the proxy that the command's variables name, and Service those of [Dial].
	Proxy, Service net.Listener

	layout   *layout
	control  control
	streams  *streams
	start    message // what the first process is to protect
	disarmed []Change
	began    time.Time

	bwrap  *exec.Cmd
	said   bytes.Buffer  // by bubblewrap and the first process
	exited chan struct{} // closed when nothing runs inside any more
	exit   error
}

// Start builds a sandbox. The caller must close it.
func Start(c Config) (_ *Sandbox, err error) {
	if len(c.Command) == 0 {
		return nil, errors.New("the sandbox has no command")
	}
	l, err := newLayout(c)
	if err != nil {
		return nil, err
	}
	bwrap, err := l.bubblewrap()
	if err != nil {
		return nil, err
	}
	s := &Sandbox{layout: l, streams: &streams{user: c.Stdio}}
	defer func() {
		if err != nil {
			s.Close()
		}
	}()
	args, err := s.prepare()
	if err != nil {
		return nil, err
	}
	if err := s.launch(bwrap, args); err != nil {
		return nil, err
	}
	return s, s.takeOver()
}

// prepare readies the files outside, and returns bubblewrap's arguments.
func (s *Sandbox) prepare() ([]string, error) {
	l := s.layout
	program, err := os.Executable()
	if err := errors.Join(err, l.furnish()); err != nil {
		return nil, err
	}
	if l.isWritable(program) { // the next run would start what the agent put there
		l.Protected = append(slices.Clone(l.Protected), program)
	}
	if err := l.cover(); err != nil {
		return nil, err
	}
	mounts := l.mounts()
	s.start.Covers, s.start.NewRepositories = l.coveredPaths(), l.newRepositories()
	return slices.Concat(isolation, initCapabilities, l.arguments(mounts, program), []string{
		"--as-pid-1", "--chdir", l.Dir, "--setenv", "HOME", l.Home, "--", Program, initWord, s.streams.terminals(),
	}, l.Command), l.makeMountPoints(mounts)
}

func (l *layout) furnish() error {
	if err := os.MkdirAll(l.Store, 0o700); err != nil {
		return err
	}
	if home, err := os.Open(l.Store); err == nil { // another sandbox may be starting with the same home
		defer home.Close()
		for try := 0; try < 200 && syscall.Flock(int(home.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil; try++ {
			time.Sleep(5 * time.Millisecond) // but not for long, since a running agent could hold the lock
		}
	}
	if err := l.seedGit(); err != nil || l.Furnish == nil {
		return err
	}
	return l.Furnish()
}

func (s *Sandbox) launch(bwrap string, args []string) error {
	ours, theirs, err := socketPair(syscall.SOCK_SEQPACKET)
	if err != nil {
		return err
	}
	defer theirs.Close()
	s.control = control{ours}
	stdio, err := s.streams.open()
	if err != nil {
		return err
	}
	defer s.streams.handedOver()
	cmd := exec.Command(bwrap, args...) //nolint:gosec // it is no file of the agent's
	cmd.Env, cmd.Dir, cmd.Stderr, cmd.ExtraFiles = []string{}, "/", &s.said, append([]*os.File{theirs}, stdio...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // so that the terminal's signals reach Writ alone
	if err := cmd.Start(); err != nil {
		return err
	}
	s.bwrap, s.exited = cmd, make(chan struct{})
	go func() {
		defer close(s.exited)
		s.exit = cmd.Wait()
	}()
	return nil
}

func (s *Sandbox) takeOver() error {
	ready, files, err := s.control.receive()
	if err != nil || !ready.Ready || len(files) < 2 {
		s.end()
		return diagnose(s.said.String(), s.exit)
	}
	defer closeAll(files[:2]...)
	if len(files) > 2 {
		s.streams.terminal = newTerminal(s.streams.user, files[2])
	}
	if s.Proxy, err = net.FileListener(files[0]); err == nil {
		s.Service, err = net.FileListener(files[1])
	}
	return err
}

// Run starts the command with the proxy's certificate and more variables, and returns its exit status once nothing runs
// inside any more. The context can only keep it from starting: from then on, it gets this process's signals.
func (s *Sandbox) Run(ctx context.Context, certificate []byte, env []string) (status int, err error) {
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGWINCH,
		syscall.SIGCONT)
	defer signal.Stop(signals)
	if ctx.Err() != nil {
		return 0, context.Cause(ctx)
	}
	defer s.streams.connect()()
	s.began = time.Now().Add(-clockGrain)
	s.start.Env = append(env, s.layout.environment("http://"+s.Proxy.Addr().String())...)
	s.start.Certificate = certificate
	if err := s.control.send(s.start); err != nil {
		return 0, fmt.Errorf("start the command: %w", err)
	}
	var listener sync.WaitGroup
	var failure error
	listener.Go(func() { failure = s.listen() })
	s.supervise(signals)
	s.end()
	listener.Wait()
	if status = s.bwrap.ProcessState.ExitCode(); status < 0 {
		status = 128 + int(syscall.SIGKILL)
	}
	return status, failure
}

// listen returns why the command could not be started or was ended, if so.
func (s *Sandbox) listen() error {
	for {
		switch m, _, err := s.control.receive(); {
		case err != nil:
			return nil
		case m.Failed != "":
			return errors.New(m.Failed)
		case m.Changes != nil:
			s.disarmed = append(s.disarmed, m.Changes...)
		case m.Stopped && s.streams.terminal != nil:
			s.streams.terminal.suspend()
			s.signal(syscall.SIGCONT)
		}
	}
}

func (s *Sandbox) supervise(signals <-chan os.Signal) {
	var overdue <-chan time.Time
	for {
		select {
		case <-s.exited:
			return
		case <-overdue:
			return
		case received := <-signals:
			if received == syscall.SIGWINCH || received == syscall.SIGCONT {
				s.streams.terminal.adjust()
				continue
			}
			s.signal(received.(syscall.Signal))
			if overdue == nil && (received == syscall.SIGTERM || received == syscall.SIGHUP) {
				overdue = time.After(grace)
			}
		}
	}
}

func (s *Sandbox) signal(number syscall.Signal) {
	_ = s.control.send(message{Signal: number}) // it fails once the command has ended
}

// end returns when nothing runs inside any more.
func (s *Sandbox) end() {
	if s.exited == nil {
		return
	}
	_ = s.control.CloseWrite() // the first process then exits, and bubblewrap after all the others
	select {
	case <-s.exited:
	case <-time.After(grace):
		killWithChildren(s.bwrap.Process)
		<-s.exited
	}
}

// killWithChildren is for bubblewrap, whose one child is the first process and does not die with it.
func killWithChildren(parent *os.Process) {
	if parent.Signal(syscall.SIGSTOP) != nil { // from now on it collects no child, so no number is used again
		return
	}
	for _, word := range strings.Fields(readSmall(fmt.Sprintf("/proc/%d/task/%[1]d/children", parent.Pid))) {
		if pid, err := strconv.Atoi(word); err == nil {
			_ = syscall.Kill(pid, syscall.SIGKILL) // it may just have ended
		}
	}
	_ = parent.Kill()
}

// Ask has the function that [Main] was given answer a question inside. The command cannot reach that process.
func (s *Sandbox) Ask(ctx context.Context, question []byte) ([]byte, error) {
	conn, theirs, err := socketPair(syscall.SOCK_STREAM)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if err := errors.Join(s.control.send(message{Question: true}, theirs), theirs.Close()); err != nil {
		return nil, err
	}
	_, err = conn.Write(question)
	if err := errors.Join(err, conn.CloseWrite()); err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(conn, 64<<20))
}

// Alert rings the terminal's bell and puts a text in its title, and reports whether there is a terminal.
func (s *Sandbox) Alert(text string) bool { return s.streams.terminal.alert(text) }

// Changes returns, once the command has ended, the files that the user should look at before they run by themselves.
func (s *Sandbox) Changes() []Change {
	if s.began.IsZero() {
		return nil
	}
	return append(s.disarmed, s.layout.changes(s.began)...)
}

// Close ends all that runs inside, and removes the placeholders.
func (s *Sandbox) Close() {
	s.end()
	for _, l := range []net.Listener{s.Proxy, s.Service} {
		if l != nil {
			_ = l.Close() // its server may have done so
		}
	}
	if s.control.UnixConn != nil {
		_ = s.control.Close()
	}
	s.streams.close()
	s.layout.placeholders.release()
	s.layout.shelters.leave()
}
