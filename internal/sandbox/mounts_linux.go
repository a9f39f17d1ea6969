package sandbox

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// mounts returns them all, each after those that it lies in.
func (l *layout) mounts() []mount {
	all := slices.Concat(l.binds, l.coverMounts())
	// A mount point cannot be renamed. So each writable folder on the way to a mount is made one.
	for _, m := range slices.Concat(all, l.writableViews(slices.Concat(l.pins, l.absent)...)) {
		for dir := filepath.Dir(m.target); dir != "/"; dir = filepath.Dir(dir) {
			if outer, found := innermost(all, dir); found && outer.access == writable && outer.target != dir {
				all = append(all, mount{rebase(dir, outer.target, outer.source), dir, writable})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b mount) int { return strings.Compare(a.target, b.target) })
	return slices.Compact(all)
}

func (l *layout) coverMounts() (covers []mount) {
	for _, path := range slices.Sorted(maps.Keys(l.covers)) {
		for _, b := range l.binds {
			if !within(path, b.source) || !exists(path) {
				continue
			}
			m := mount{path, rebase(path, b.source, b.target), l.covers[path]}
			shown, _ := innermost(slices.Concat(l.binds, covers), m.target)
			// A writable one undoes only the cover of the folder of submodules.
			if m.access == writable && (!slices.Contains(covers, shown) || filepath.Base(shown.source) != modulesFolder) {
				continue
			}
			if shown.access < hidden && shown.access != m.access && rebase(m.target, shown.target, shown.source) == path {
				covers = append(covers, m)
			}
		}
	}
	return covers
}

// writableViews returns the places at which paths are shown writable.
func (l *layout) writableViews(paths ...string) (views []mount) {
	all := slices.Concat(l.binds, l.coverMounts())
	for _, path := range paths {
		for _, b := range l.binds {
			m := mount{path, rebase(path, b.source, b.target), readOnly}
			shown, _ := innermost(all, m.target)
			if within(path, b.source) && shown.access == writable && rebase(m.target, shown.target, shown.source) == path &&
				!slices.Contains(views, m) {
				views = append(views, m)
			}
		}
	}
	return views
}

func (l *layout) coveredPaths() (c covers) {
	for _, m := range l.coverMounts() {
		switch m.access {
		case hidden:
			c.Hidden = append(c.Hidden, m.target)
		case readOnly:
			c.ReadOnly = append(c.ReadOnly, m.target)
		case writable: // it protects nothing
		}
	}
	c.GitDirs = l.gitDirs
	c.NotBare = slices.DeleteFunc(slices.Clone(l.roots), func(root string) bool { return !isDir(root) || isGitDir(root) })
	for _, m := range l.writableViews(l.pins...) {
		c.Links = append(c.Links, m.target)
	}
	return c
}

// innermost returns the mount that shows a path inside. Of two at one place, the later wins.
func innermost(mounts []mount, target string) (m mount, found bool) {
	for _, candidate := range mounts {
		if within(target, candidate.target) && len(candidate.target) >= len(m.target) {
			m, found = candidate, true
		}
	}
	return m, found
}

// makeMountPoints makes those in the agent's home. It removes what is in their way, since bubblewrap would follow a
// link that an earlier run has left.
func (l *layout) makeMountPoints(mounts []mount) error {
	home, err := os.OpenRoot(l.Store)
	if err != nil {
		return err
	}
	defer home.Close()
	for i, m := range mounts {
		outer, found := innermost(mounts[:i], m.target)
		if !found || !within(outer.source, l.Store) || !isBelow(m.target, l.Home) {
			continue
		}
		name, folder := rebase(m.target, l.Home, "."), within(m.source, l.Store) && m.access == writable || isDir(m.source)
		info, err := home.Lstat(name)
		if err == nil && (folder && info.IsDir() || !folder && info.Mode().IsRegular()) {
			continue
		}
		if err = home.RemoveAll(name); err == nil && folder {
			err = home.MkdirAll(name, 0o700)
		} else if err == nil {
			err = home.WriteFile(name, nil, 0o600)
		}
		if err != nil {
			return fmt.Errorf("the agent's home %s: %w", l.Store, err)
		}
	}
	return nil
}

// arguments returns bubblewrap's for the file system.
func (l *layout) arguments(mounts []mount, program string) []string {
	args := []string{"--perms", "1777", "--tmpfs", "/tmp", "--perms", "1777", "--tmpfs", "/var/tmp"}
	if os.Geteuid() == 0 { // root needs no capability to change the kernel's settings
		args = append(args, "--ro-bind", "/proc/sys", "/proc/sys")
	}
	for _, link := range l.links {
		args = append(args, "--symlink", link[0], link[1])
	}
	for _, m := range mounts {
		switch {
		case m.access == writable:
			args = append(args, "--bind", m.source, m.target)
		case m.access == readOnly:
			args = append(args, "--ro-bind", m.source, m.target)
		case isDir(m.source):
			args = append(args, "--tmpfs", m.target, "--remount-ro", m.target)
		default:
			args = append(args, "--ro-bind", os.DevNull, m.target)
		}
	}
	return append(args, "--ro-bind", program, Program, "--tmpfs", filepath.Dir(certificate), "--remount-ro", "/")
}
