// Package sandbox runs a program under bubblewrap, with the system read-only, a few folders writable and no network.
// All that leads out of it are two listeners, which are made inside and served by the caller. It decides nothing.
//
// It trusts the kernel, bubblewrap and the caller's [Config]. It trusts no file that the program could have written,
// in this run or an earlier one. Start with [Start]. The program that calls it must also call [Main], since it is the
// first process inside.
//
// The system is /usr, /etc, /opt, /bin, /lib and /nix/store. A toolchain is a folder of the PATH, the programs that its
// links lead to, and lib, include, versions and their like beside it. Under root, what in /etc is closed to others is
// hidden too.
//
// Of a repository, these are read-only: hooks, config, config.worktree and commondir, the .git files that lead to them,
// what core.hooksPath and include.path name, and a script that a hook links to. The folders above them cannot be
// renamed. Only what exists can be mounted, so an absent path gets a placeholder. A repository that the command
// makes at the top of a writable folder gets there only at the end, without hooks. In the home folder, ~/.claude.json
// stays writable, since Claude Code must write it.
//
// No sandbox can be nested, since a user namespace would let a program out from under the read-only mounts. A seccomp
// filter refuses vsock, which would reach a virtual machine's host. It cannot see all that io_uring and 32-bit programs
// do, so the first is off and the second have no sockets. From Linux 7.1 on, Landlock keeps outside Unix sockets away.
// Without it the first process checks and makes each connect, and Unix datagram sockets work only as pairs.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"syscall"
)

// These are paths inside.
const (
	ownFolder   = "/run/writ-sandbox"
	Program     = ownFolder + "/bin/writ" // the caller's own, which is on the PATH
	certificate = ownFolder + "/tls/ca.pem"
)

// An abstract socket belongs to its network namespace, and cannot be removed or replaced as a file can.
const serviceAddress = "@writ-sandbox"

// Config says what a sandbox shows. Each folder is at the same path inside as outside, but for Store.
type Config struct {
	Command []string
	Dir     string // the working directory, which is writable
	Home    string // the user's, which is not shown
	Store   string // the folder that is shown in its place; it is made if it is not there

	Read, Write []string

	// Hidden files and folders are never shown. A writable folder that has one in it is refused.
	Hidden []string
	// Projects are hidden too, but a folder that is in one may be shown.
	Projects []string
	// Protected files and folders cannot be made, changed or moved. A relative one is in each writable folder.
	Protected []string
	// Furnish, if set, fills Store. It is called once nothing has been refused.
	Furnish func() error

	Environ []string // the user's, of which only the PATH and those for the terminal and the language are passed on
	Stdio   [3]*os.File
}

// An UnavailableError says why this machine cannot make a sandbox, and how to get there.
type UnavailableError struct{ Cause, Advice string }

func (e *UnavailableError) Error() string { return fmt.Sprintf("%s: %s", e.Cause, e.Advice) }

// A Change is a file that may run by itself outside, and that the program may have written.
type Change struct {
	Path string `json:"path"`
	Why  string `json:"why"`
}

// Inside reports whether this process is in a sandbox.
func Inside() bool {
	_, err := os.Stat(Program)
	return err == nil
}

// Dial connects from inside to the sandbox's Service.
func Dial(ctx context.Context) (*net.UnixConn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", serviceAddress)
	if err != nil {
		return nil, fmt.Errorf("reach Writ outside the sandbox: %w", err)
	}
	return conn.(*net.UnixConn), nil
}

// Read returns the first 64 MiB of a file in an agent's home, or nothing. It follows no link out of the home.
func Read(store, name string) []byte {
	home, err := os.OpenRoot(store)
	if err != nil {
		return nil
	}
	defer home.Close()
	f, err := home.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0) // it may be a pipe
	if err != nil {
		return nil
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	text, _ := io.ReadAll(io.LimitReader(f, 64<<20))
	return text
}

// Seed writes a file into an agent's home, unless something is there. It follows no link out of the home.
func Seed(store, name, text string) error {
	home, err := os.OpenRoot(store)
	if err != nil {
		return err
	}
	defer home.Close()
	if _, err := home.Lstat(name); err == nil {
		return nil
	}
	if err := home.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return fmt.Errorf("the agent's home %s: %w", store, err)
	}
	f, err := home.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return fmt.Errorf("the agent's home %s: %w", store, err)
	}
	_, err = f.WriteString(text)
	return errors.Join(err, f.Close())
}
