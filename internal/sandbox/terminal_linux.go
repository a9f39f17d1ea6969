package sandbox

import (
	"io"
	"os"
	"strings"
	"sync"
	"syscall"
	"time"
	"unicode"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// A terminal joins the user's to the command's own. The nil terminal does nothing.
type terminal struct {
	master   *os.File
	keyboard *os.File // nil unless standard input is the user's terminal
	screen   *os.File
	shared   bool // standard output goes elsewhere, perhaps to a program that writes to the same screen

	reading sync.Once

	mu       sync.Mutex
	attached bool
	saved    *term.State // the user's settings, while the keyboard is raw
	written  time.Time
	titled   bool
}

func newTerminal(user [3]*os.File, master *os.File) *terminal {
	t := &terminal{master: master, shared: !isTerminal(user[1])}
	for _, i := range []int{0, 2, 1} {
		if isTerminal(user[i]) {
			t.screen = user[i]
		}
	}
	if isTerminal(user[0]) {
		t.keyboard = user[0]
	}
	return t
}

// Settings are a courtesy: where one cannot be read or set, the command runs all the same.
func (t *terminal) attach() {
	if settings, err := unix.IoctlGetTermios(int(t.screen.Fd()), unix.TCGETS); err == nil && t.inForeground() {
		_ = unix.IoctlSetTermios(int(t.master.Fd()), unix.TCSETS, settings)
	}
	t.mu.Lock()
	t.attached = true
	t.mu.Unlock()
	t.adjust()
}

// inForeground reports whether this process may use the keyboard. A terminal that is not its own has no such rule.
func (t *terminal) inForeground() bool {
	group, err := unix.IoctlGetInt(int(t.screen.Fd()), unix.TIOCGPGRP)
	return err != nil || group == syscall.Getpgrp()
}

// adjust passes the size on, and takes the keyboard if it may. Each key then reaches the command's terminal as it is,
// and that one makes a signal of Ctrl-C.
func (t *terminal) adjust() {
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if size, err := unix.IoctlGetWinsize(int(t.screen.Fd()), unix.TIOCGWINSZ); err == nil {
		_ = unix.IoctlSetWinsize(int(t.master.Fd()), unix.TIOCSWINSZ, size)
	}
	if !t.attached || t.keyboard == nil || t.saved != nil || !t.inForeground() {
		return
	}
	fd := int(t.keyboard.Fd())
	t.saved, _ = term.MakeRaw(fd)
	if settings, err := unix.IoctlGetTermios(fd, unix.TCGETS); err == nil && t.shared {
		settings.Oflag |= unix.OPOST
		_ = unix.IoctlSetTermios(fd, unix.TCSETS, settings)
	}
	t.reading.Do(func() {
		go func() { _, _ = io.Copy(t.master, t.keyboard) }()
	})
}

// show copies the command's output until its terminal closes.
func (t *terminal) show() {
	buffer := make([]byte, 32<<10)
	for {
		n, err := t.master.Read(buffer)
		if err != nil {
			return
		}
		t.mu.Lock()
		_, _ = t.screen.Write(buffer[:n]) // if the user's has gone, SIGHUP follows
		t.written = time.Now()
		t.mu.Unlock()
	}
}

func (t *terminal) detach() {
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.titled {
		_, _ = t.screen.WriteString(popTitle)
	}
	if t.saved != nil {
		_ = term.Restore(int(t.keyboard.Fd()), t.saved)
	}
	t.attached, t.saved, t.titled = false, nil, false
}

// suspend stops this job as the command was stopped, and returns when the user's shell has continued it. Without such
// a shell, the kernel drops the signal.
func (t *terminal) suspend() {
	t.detach()
	_ = syscall.Kill(0, syscall.SIGTSTP)
	time.Sleep(50 * time.Millisecond) // another thread may be the one that takes the signal
	t.mu.Lock()
	t.attached = true
	t.mu.Unlock()
	t.adjust()
}

const pushTitle, popTitle = "\x1b[22;2t", "\x1b[23;2t"

// alert waits for a pause in the output, so as not to land inside one of the command's own sequences.
func (t *terminal) alert(text string) bool {
	if t == nil {
		return false
	}
	const pause = 20 * time.Millisecond
	text = strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }), " ")
	go func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		for tries := 0; time.Since(t.written) < pause && tries < 100; tries++ {
			t.mu.Unlock()
			time.Sleep(pause)
			t.mu.Lock()
		}
		if !t.attached {
			return
		} else if !t.titled {
			_, _ = t.screen.WriteString(pushTitle)
		}
		t.titled = true
		_, _ = t.screen.WriteString("\x1b]2;" + text + "\a\a")
	}()
	return true
}
