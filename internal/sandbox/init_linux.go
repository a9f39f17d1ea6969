package sandbox

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// The first argument with which this package starts its own program.
const initWord = "sandbox-init"

// The first process gets the control socket, and after it the command's three streams.
const controlFD = 3

// Main returns at once, unless this package has started the process. It then does its work, and exits. In the sandbox,
// answer is called for each [Sandbox.Ask], and sees the files that the command sees.
func Main(answer func(question []byte) []byte) {
	if len(os.Args) < 4 || os.Args[1] != initWord || os.Getpid() != 1 || !Inside() {
		return
	}
	status, err := runInit(os.Args[2], os.Args[3:], answer)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		status = 1
	}
	os.Exit(status)
}

// An initProcess is the first in the sandbox. When it exits, the kernel kills all the others.
type initProcess struct {
	control
	stdio    [3]*os.File
	terminal *os.File // the command's end of it, if it has one
}

// runInit takes the numbers of the streams that are to be a terminal, and returns the command's status.
func runInit(terminals string, command []string, answer func([]byte) []byte) (int, error) {
	runtime.LockOSThread() // all that confines the command belongs to a thread, and this one starts it
	if err := seal(); err != nil {
		return 0, err
	}
	conn, err := unixConn(os.NewFile(controlFD, "control"))
	if err != nil {
		return 0, err
	}
	p := &initProcess{control: control{conn}}
	if err := p.handOver(terminals); err != nil {
		return 0, err
	}
	start, _, err := p.receive()
	if err != nil {
		return 0, err
	}
	status, err := p.run(command, start, answer)
	if err != nil {
		return 0, errors.Join(err, p.send(message{Failed: err.Error()}))
	}
	return status, nil
}

func (p *initProcess) run(command []string, start message, answer func([]byte) []byte) (int, error) {
	if len(start.Covers.Links)+len(start.NewRepositories) > 0 {
		if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
			return 0, fmt.Errorf("make mounts in the sandbox: %w", err)
		}
	}
	for _, r := range start.NewRepositories {
		lock, err := r.enter()
		if lock != nil {
			defer func() { p.report(r.leave(lock)) }()
			start.Covers.Pending = append(start.Covers.Pending, r.Views...)
		}
		if err != nil {
			return 0, err
		}
	}
	w, err := newWatch(start.Covers)
	if err != nil {
		return 0, err
	} else if err := confineSockets(); err != nil {
		return 0, err
	}
	pid, err := p.start(command, start)
	if err != nil {
		return 0, err
	}
	go p.obey(pid, answer)
	ended := make(chan int)
	go func() { ended <- p.reap(pid) }()
	// This thread sends nothing while the command runs: a send blocks if Writ is suspended and the socket is full.
	for look := time.Tick(watchEvery); ; {
		select {
		case <-look:
			if w.isBreached() {
				killAll()
			}
		case status := <-ended:
			removed, err := w.restore()
			p.report(removed)
			return status, err
		}
	}
}

func (p *initProcess) report(changes []Change) {
	for some := range slices.Chunk(changes, 8) { // a message has a limit
		_ = p.send(message{Changes: some}) // Writ may have gone
	}
}

// killAll kills each process of the sandbox but this one, which is the first of its namespace.
func killAll() { _ = syscall.Kill(-1, syscall.SIGKILL) }

// seal keeps the command from this process, and from all that it has inherited.
func seal() error {
	signal.Notify(make(chan os.Signal, 1)) // unlike an ignored signal, a caught one is not passed on
	for _, path := range children("/proc/self/fd") {
		if fd, err := strconv.Atoi(filepath.Base(path)); err == nil && fd >= controlFD {
			syscall.CloseOnExec(fd)
		}
	}
	// A container may forbid this call, and then forbids the command to use the user's keyring too.
	_, _ = unix.KeyctlInt(unix.KEYCTL_JOIN_SESSION_KEYRING, 0, 0, 0, 0)
	return errors.Join(withholdCapabilities(), os.NewSyscallError("prctl", unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)))
}

// withholdCapabilities empties the sets from which a program that this thread starts could get any, also as root.
func withholdCapabilities() error {
	for c := uintptr(0); ; c++ {
		if err := unix.Prctl(unix.PR_CAPBSET_DROP, c, 0, 0, 0); errors.Is(err, unix.EINVAL) {
			break // past the last
		} else if err != nil {
			return fmt.Errorf("drop capabilities: %w", err)
		}
	}
	header, sets := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, [2]unix.CapUserData{}
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return os.NewSyscallError("capget", err)
	}
	sets[0].Inheritable, sets[1].Inheritable = 0, 0 // and with them the ambient ones
	return os.NewSyscallError("capset", unix.Capset(&header, &sets[0]))
}

// handOver gives Writ the listeners themselves. It accepts on them from outside, so no byte has to be relayed.
func (p *initProcess) handOver(terminals string) (err error) {
	proxy, proxyErr := listen("tcp", "127.0.0.1:0")
	service, serviceErr := listen("unix", serviceAddress)
	if err := errors.Join(proxyErr, serviceErr); err != nil {
		return err
	}
	files := []*os.File{proxy, service}
	if terminals != noTerminal {
		var master *os.File
		if master, p.terminal, err = pty.Open(); err != nil {
			return fmt.Errorf("open a terminal: %w", err)
		}
		if err := unix.IoctlSetInt(int(p.terminal.Fd()), unix.TIOCSCTTY, 0); err != nil {
			return fmt.Errorf("take the terminal: %w", err)
		}
		files = append(files, master)
	}
	defer closeAll(files...)
	for i := range p.stdio {
		if p.stdio[i] = p.terminal; !strings.Contains(terminals, strconv.Itoa(i)) {
			p.stdio[i] = os.NewFile(uintptr(controlFD+1+i), "stream")
		}
	}
	return p.send(message{Ready: true}, files...)
}

func listen(network, address string) (*os.File, error) {
	l, err := net.Listen(network, address)
	if err != nil {
		return nil, err
	}
	defer l.Close()
	return l.(interface{ File() (*os.File, error) }).File()
}

func (p *initProcess) start(command []string, m message) (pid int, err error) {
	if err := errors.Join(
		os.WriteFile(certificate, m.Certificate, 0o400), os.Setenv("PATH", getenv(m.Env, "PATH")),
	); err != nil {
		return 0, err
	}
	cmd := exec.Command(command[0], command[1:]...) //nolint:gosec,noctx // to run it is the point
	if errors.Is(cmd.Err, exec.ErrDot) {            // the user's PATH says so
		cmd.Err = nil
	}
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = m.Env, p.stdio[0], p.stdio[1], p.stdio[2]
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if p.terminal != nil {
		cmd.SysProcAttr.Foreground, cmd.SysProcAttr.Ctty = true, int(p.terminal.Fd())
	}
	if err := cmd.Start(); err != nil {
		return 0, fmt.Errorf("%q cannot be started in the sandbox (%w): if it is installed, "+
			"show its files with --read", command[0], errors.Unwrap(err))
	}
	closeAll(p.stdio[:]...)
	return cmd.Process.Pid, nil
}

// obey ends the sandbox when Writ has gone, however it went.
func (p *initProcess) obey(pid int, answer func([]byte) []byte) {
	for {
		m, files, err := p.receive()
		switch {
		case err != nil:
			killAll()
			time.Sleep(grace / 2) // for the last look at the files
			os.Exit(128 + int(syscall.SIGKILL))
		case m.Signal != 0:
			_ = syscall.Kill(-pid, m.Signal) // it may just have ended
		case m.Question && len(files) == 1:
			go reply(files[0], answer)
		}
	}
}

// reply leaves the answer empty if anything goes wrong.
func reply(socket *os.File, answer func([]byte) []byte) {
	defer socket.Close()
	defer func() { _ = recover() }()
	if question, err := io.ReadAll(socket); err == nil {
		_, _ = socket.Write(answer(question))
	}
}

// reap collects orphans too. It returns the command's status once it has killed and collected all the others.
func (p *initProcess) reap(command int) (exit int) {
	for {
		var status syscall.WaitStatus
		switch pid, err := syscall.Wait4(-1, &status, syscall.WUNTRACED|syscall.WALL, nil); {
		case errors.Is(err, syscall.EINTR) || err == nil && pid != command:
		case err != nil:
			return exit
		case status.Stopped():
			go p.send(message{Stopped: true}) //nolint:errcheck // if Writ has gone, obey sees to it
		default:
			if exit = status.ExitStatus(); status.Signaled() {
				exit = 128 + int(status.Signal())
			}
			killAll()
		}
	}
}
