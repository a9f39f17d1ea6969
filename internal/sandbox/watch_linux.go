package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const watchEvery = 50 * time.Millisecond

// A watch restores covers. The kernel drops a mount when its file is replaced from outside, which is how Git and most
// editors save one. Until it is restored the file is open to the command, so the user is told at the end.
type watch struct {
	namespace *os.File // of the sandbox's mounts
	covers    []*cover
}

type cover struct {
	mount
	file     fs.FileInfo // the one that is covered
	replaced bool
}

func (w *watch) note(l *layout) {
	for _, m := range l.coverMounts() {
		info, _ := os.Lstat(m.source) // if it has gone, bubblewrap fails
		w.covers = append(w.covers, &cover{mount: m, file: info})
	}
}

// repair returns an error if a file is open to the command, and would stay so.
func (w *watch) repair(l *layout) error {
	for _, c := range w.covers {
		now, err := os.Lstat(c.source)
		if err != nil && c.access == readOnly {
			_ = l.placeholders.ensure(c.source, l.placeholders.kinds[c.source]) // its folder may have gone too
			now, err = os.Lstat(c.source)
		}
		if err != nil || os.SameFile(now, c.file) {
			continue
		}
		c.file, c.replaced = now, true
		if err := w.restore(l, c); err != nil && exists(c.source) {
			return fmt.Errorf("%s was replaced from outside, and cannot be protected again: %w", c.source, err)
		}
	}
	return nil
}

// restore runs this program in the namespace that owns the mounts. A program with threads cannot enter one by itself.
func (w *watch) restore(l *layout, c *cover) error {
	nsenter := l.lookPath("nsenter")
	if nsenter == "" {
		return errors.New("there is no nsenter on the PATH: install util-linux")
	} else if c.file.Mode().Type() == fs.ModeSymlink {
		return errors.New("it is now a link")
	}
	fd, err := unix.IoctlRetInt(int(w.namespace.Fd()), unix.NS_GET_USERNS)
	if err != nil {
		return err
	}
	owner := os.NewFile(uintptr(fd), "user namespace")
	defer owner.Close()
	how := map[access]string{readOnly: "protect", hidden: "hide"}[c.access]
	//nolint:gosec // neither program is a file of the agent's
	cmd := exec.Command(nsenter, "--user=/proc/self/fd/3", "--mount=/proc/self/fd/4", "--preserve-credentials",
		Program, coverWord, how, c.target)
	cmd.Env, cmd.ExtraFiles = []string{}, []*os.File{owner, w.namespace}
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, strings.TrimSpace(string(out)))
	}
	return nil
}

// coverAgain runs among the sandbox's mounts, with the right to change them.
func coverAgain(how, target string) error {
	source := target
	if how == "hide" && isDir(target) {
		return unix.Mount("tmpfs", target, "tmpfs", unix.MS_RDONLY, "")
	} else if how == "hide" {
		source = os.DevNull
	}
	var old unix.Statfs_t
	if err := errors.Join(unix.Mount(source, target, "", unix.MS_BIND, ""), unix.Statfs(target, &old)); err != nil {
		return err
	}
	const flags = unix.MS_BIND | unix.MS_REMOUNT | unix.MS_RDONLY | unix.MS_NOSUID | unix.MS_NODEV
	return unix.Mount("", target, "", flags|uintptr(old.Flags&unix.ST_NOEXEC), "") // that one cannot be dropped
}

func (w *watch) exposed() (changes []Change) {
	for _, c := range w.covers {
		now, err := os.Lstat(c.source)
		if err == nil && c.access == readOnly && (c.replaced || !os.SameFile(now, c.file)) {
			changes = append(changes, Change{c.source, "it was replaced from outside, and so was writable for a moment"})
		}
	}
	return changes
}
