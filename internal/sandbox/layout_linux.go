package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

var (
	// system is shown read-only. /run and /var are not, since their sockets would be ways out.
	system = []string{
		"/usr", "/etc", "/opt", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/nix/store", "/gnu/store",
		"/sys/devices/system/cpu",
	}
	// The outside's version of these is never shown.
	kernelFolders = []string{"/proc", "/sys", "/dev", ownFolder}
)

type access int

const (
	readOnly access = iota
	writable
	hidden
)

// A mount shows a file or folder of the outside, whose path has no link in it, at a path inside.
type mount struct {
	source, target string
	access         access
}

// A layout is the sandbox's file system.
type layout struct {
	Config
	realHome string
	roots    []string          // the user's folders that are writable
	resolved map[string]string // the paths of Projects and Hidden, which each folder of a toolchain is held against

	binds  []mount
	links  [][2]string       // of the system, such as /bin: the text and the path
	covers map[string]access // by path outside, in whichever bind shows it; only submodules are writable
	pins   []string          // the links on the way to a protected path that are in a writable folder

	gitDirs []string // the writable repositories that are there
	absent  []string // the .git of each root that has none

	placeholders placeholders
	shelters     shelters
}

// newLayout refuses what must not be shown. It changes no file.
func newLayout(c Config) (*layout, error) {
	l := &layout{Config: c, realHome: resolve(c.Home), covers: map[string]access{}}
	if !filepath.IsAbs(c.Home) || l.realHome == "/" {
		return nil, fmt.Errorf("HOME is %q: set it to your home folder", c.Home)
	}
	l.Dir, l.Home, l.Store = resolve(c.Dir), filepath.Clean(c.Home), resolve(c.Store)
	l.resolved = map[string]string{}
	for _, own := range slices.Concat(l.Projects, l.Hidden) {
		l.resolved[own] = resolve(own)
	}
	for _, path := range system {
		if text, err := os.Readlink(path); err == nil {
			l.links = append(l.links, [2]string{text, path})
		} else if exists(path) {
			l.binds = append(l.binds, mount{path, path, readOnly})
		}
	}
	l.binds = append(l.binds, mount{l.Store, l.Home, writable})
	for _, path := range append([]string{l.Dir}, c.Write...) {
		l.roots = append(l.roots, resolve(path))
	}
	if err := l.grant(l.Dir, writable); err != nil {
		return nil, fmt.Errorf("the sandbox cannot start in %w: run this in the folder where the agent is to work", err)
	}
	for i, path := range slices.Concat(c.Write, c.Read) {
		how, verb := readOnly, "read"
		if i < len(c.Write) {
			how, verb = writable, "write"
		}
		if err := l.grant(path, how); err != nil {
			return nil, fmt.Errorf("the sandbox cannot %s %w: name another path", verb, err)
		}
	}
	for _, root := range slices.Clone(l.roots) {
		if shared := sharedGitDir(root); shared != "" && !l.isWritable(shared) {
			if err := l.grant(shared, writable); err != nil {
				return nil, fmt.Errorf("the repository of %s is at %w", root, err)
			}
			l.roots = append(l.roots, shared)
		}
	}
	l.addToolchains()
	return l, nil
}

// grant shows a path that the user has named. Its error reads on from a sentence's start.
func (l *layout) grant(path string, how access) error {
	source := resolve(path)
	if why := cmp.Or(l.objection(source, how), l.plantedLink(path)); why != "" {
		return fmt.Errorf("%s, which %s", path, why)
	}
	l.binds = append(l.binds, mount{source, source, how})
	if path != source && !l.shows(path) && !within(l.Home, path) {
		l.binds = append(l.binds, mount{source, path, how})
	}
	return nil
}

func (l *layout) objection(source string, how access) string {
	switch _, err := os.Stat(source); {
	case err != nil:
		return fmt.Sprintf("cannot be opened (%v)", errors.Unwrap(err))
	case source == l.realHome:
		return "is your home"
	case within(l.realHome, source) || within(l.Home, source):
		return "holds your home"
	case withinAny(source, kernelFolders) || within(ownFolder, source) || within(source, "/run/user"):
		return "has the outside's processes, devices or sockets"
	case isSocket(source):
		return "is a socket"
	}
	for _, own := range slices.Concat(l.Projects, l.Hidden) {
		target := l.resolved[own]
		holds := within(target, source) || within(own, source)
		// Only a whole folder can be hidden for certain: a file that is not there yet cannot be covered.
		coverable := how == readOnly && slices.ContainsFunc(l.Projects, func(project string) bool {
			return within(target, l.resolved[project]) && isBelow(l.resolved[project], source)
		})
		switch isProject := slices.Contains(l.Projects, own); {
		case holds && !coverable && isProject:
			return "holds Writ's project " + own
		case holds && !coverable:
			return "holds Writ's " + own
		case within(source, target) && !isProject:
			return "is in Writ's " + own
		}
	}
	if how == writable {
		return l.protectedAbove(source)
	}
	return ""
}

func (l *layout) protectedAbove(source string) string {
	for _, path := range l.protectedPaths() {
		if within(source, resolve(path)) {
			return "is protected as " + path
		}
	}
	return ""
}

// plantedLink objects to a path that leaves a writable folder through a link, which an earlier run may have made.
func (l *layout) plantedLink(path string) string {
	links, _ := follow(path)
	for _, link := range links {
		for _, root := range append([]string{l.Store}, l.roots...) {
			if within(link, root) && !within(resolve(path), root) {
				return "leads through a link that the agent can change, " + link
			}
		}
	}
	return ""
}

func (l *layout) isWritable(path string) bool {
	return withinAny(path, l.roots) || within(path, l.Store)
}

// shows reports whether a path inside is in something from outside, other than the home.
func (l *layout) shows(target string) bool {
	return withinAny(target, system) ||
		slices.ContainsFunc(l.binds, func(b mount) bool { return b.source != l.Store && within(target, b.target) })
}

func (l *layout) protectedPaths() (paths []string) {
	for _, path := range l.Protected {
		if filepath.IsAbs(path) {
			paths = append(paths, path)
			continue
		}
		for _, root := range l.roots {
			if isDir(root) && !isGitDir(root) {
				paths = append(paths, filepath.Join(root, path))
			}
		}
	}
	return paths
}

// cover finds all that is to be read-only or hidden, and puts placeholders where that is absent.
func (l *layout) cover() (err error) {
	for _, path := range l.protectedPaths() {
		err = cmp.Or(err, l.protect(path, emptyFolder))
	}
	for _, root := range l.roots {
		err = cmp.Or(err, l.protectAbsentRepository(root))
	}
	for _, root := range l.roots {
		err = cmp.Or(err, l.protectRepository(root))
	}
	for _, path := range slices.Concat(l.Hidden, rootsSecrets()) {
		l.covers[resolve(path)] = hidden
	}
	for _, project := range l.Projects {
		resolved := resolve(project)
		if !slices.ContainsFunc(l.binds, func(b mount) bool { return b.source != l.Store && within(b.source, resolved) }) {
			l.covers[resolved] = hidden
		}
	}
	return err
}

// protect makes a path read-only if it is in a writable folder, and keeps the links that lead to it as they are.
func (l *layout) protect(path string, absent placeholder) error {
	links, path := follow(path)
	links = slices.DeleteFunc(links, func(link string) bool { return !l.isWritable(link) })
	for _, link := range links {
		if text, _ := os.Readlink(link); strings.Contains(strings.TrimLeft(text, "./")+"/", "/../") || isLink(path) {
			return fmt.Errorf("%s is a link that loops, or that passes a folder which the agent could replace: "+
				"make it lead straight to its file", link)
		}
	}
	l.pins = append(l.pins, links...)
	if len(links) > 0 && isBelow(path, l.Home) && !l.shows(path) && !l.isWritable(path) {
		// Inside, the link leads into the agent's home.
		if inHome := rebase(path, l.Home, l.Store); resolve(inHome) == inHome && !isLink(inHome) {
			path = inHome
		}
	}
	if !l.isWritable(path) {
		return nil
	}
	for !exists(filepath.Dir(path)) {
		path, absent = filepath.Dir(path), emptyFolder
	}
	if absent.folder && !within(path, l.Store) { // Git may meet it
		absent.text = ignoresItself
	}
	err := l.placeholders.ensure(path, absent)
	if errors.Is(err, syscall.EROFS) || errors.Is(err, fs.ErrPermission) && !isMine(filepath.Dir(path)) {
		return nil // nor can the command make it
	} else if errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("%s cannot be protected, since its folder is closed to you, and the agent could open it: "+
			"run `chmod u+rwx %s`", path, filepath.Dir(path))
	} else if err != nil {
		return fmt.Errorf("protect %s: %w", path, err)
	}
	l.covers[path] = readOnly
	return nil
}

// rootsSecrets returns, if the user is root, what in /etc is closed to others. An owner reads without a capability.
func rootsSecrets() (paths []string) {
	if os.Geteuid() != 0 {
		return nil
	}
	_ = filepath.WalkDir("/etc", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type() == fs.ModeSymlink {
			return nil
		}
		if info, err := entry.Info(); err == nil && info.Mode().Perm()&0o004 == 0 {
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}
