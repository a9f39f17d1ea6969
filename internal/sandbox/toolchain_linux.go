package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/writ-engine/writ/internal/lazyregexp"
)

// A toolchain keeps its credentials beside its programs, as in ~/.cargo/credentials.toml or a prefix's etc/npmrc. So
// its folder is never shown whole, but only the parts that have these names.
var toolchainParts = []string{
	"bin", "sbin", "lib", "lib64", "libexec", "include", "share", "pyvenv.cfg", // any prefix
	"shims", "versions", "version", "installs", "plugins", "completions", "pyenv.d", "rbenv.d", // version managers
	"conda-meta", "Cellar", "opt", "jmods", "release", "conf/security", "conf/logging", "boot", // conda, Homebrew, Java
}

var (
	goParts        = []string{"pkg", "src", "api", "misc", "go.env", "VERSION"}
	programFolders = []string{"bin", "sbin", "shims", "condabin"}
	credentialName = lazyregexp.New(`(?i)^\.|credential|secret|token|passw|^auth|npmrc|\.(env|pem|key|p12)$`)
)

// addToolchains shows the programs on the PATH, and the command, with their libraries.
func (l *layout) addToolchains() {
	t := toolchains{l, map[string]bool{}}
	for _, dir := range l.path() {
		if t.trusts(dir) {
			t.folder(dir, true)
			t.folder(resolve(dir), true)
		}
	}
	if len(l.Command) > 0 && filepath.IsAbs(l.Command[0]) {
		t.program(filepath.Clean(l.Command[0]), 0)
	}
	// One in another is there already, and might be a link in that.
	all := slices.Clone(l.binds)
	l.binds = slices.DeleteFunc(l.binds, func(m mount) bool {
		return m.access == readOnly && slices.ContainsFunc(all, func(outer mount) bool {
			return t.seen["shown"+outer.target] && t.seen["shown"+m.target] && isBelow(m.target, outer.target)
		})
	})
}

func (l *layout) getenv(name string) string { return getenv(l.Environ, name) }

func (l *layout) path() (dirs []string) {
	for _, dir := range filepath.SplitList(l.getenv("PATH")) {
		if filepath.IsAbs(dir) {
			dirs = append(dirs, filepath.Clean(dir))
		}
	}
	return dirs
}

type toolchains struct {
	*layout
	seen map[string]bool
}

// trusts reports whether a path is there, and the agent has had no say in where it leads.
func (t toolchains) trusts(path string) bool {
	resolved := resolve(path)
	return exists(resolved) && !t.isWritable(resolved) && t.plantedLink(path) == ""
}

func (t toolchains) show(path string) bool {
	if t.shows(path) || within(t.Home, path) || !t.trusts(path) || t.objection(resolve(path), readOnly) != "" {
		return false
	}
	t.binds, t.seen["shown"+path] = append(t.binds, mount{resolve(path), path, readOnly}), true
	return true
}

// folder shows one with programs in it. If it is on the PATH, it also shows those that its links lead to.
func (t toolchains) folder(dir string, onPath bool) {
	if t.seen[dir] || withinAny(dir, system) && !within(dir, "/usr/local") || !t.trusts(dir) {
		return
	}
	t.seen[dir] = onPath
	if slices.Contains(programFolders, filepath.Base(dir)) {
		t.prefix(filepath.Dir(dir))
	}
	if !t.show(dir) && !t.shows(dir) {
		return
	}
	entries, _ := os.ReadDir(dir) // then there is nothing in it to run
	for _, entry := range entries {
		switch path := filepath.Join(dir, entry.Name()); {
		case entry.Type() == os.ModeSymlink && onPath:
			t.program(path, 0)
		case entry.Type() != os.ModeSymlink && credentialName.MatchString(entry.Name()) && !isProgram(path):
			t.covers[resolve(path)] = hidden
		}
	}
	if exists(filepath.Join(dir, "rustup")) {
		t.show(filepath.Join(t.rustupHome(), "toolchains"))
		t.show(filepath.Join(t.rustupHome(), "settings.toml"))
	}
}

func (l *layout) rustupHome() string {
	if home := l.getenv("RUSTUP_HOME"); filepath.IsAbs(home) {
		return filepath.Clean(home)
	}
	return filepath.Join(l.Home, ".rustup")
}

func (t toolchains) prefix(dir string) {
	if withinAny(dir, system) || t.seen["prefix"+dir] {
		return
	}
	t.seen["prefix"+dir] = true
	parts := toolchainParts
	switch resolved := resolve(dir); {
	case within(t.realHome, resolved) || resolved == filepath.Join(t.realHome, ".local"):
		parts = []string{"lib", "lib64", "libexec"} // the others are the user's own there: share has the keyrings
	case exists(filepath.Join(dir, "pkg", "tool")):
		parts = slices.Concat(parts, goParts)
	}
	for _, part := range parts {
		t.show(filepath.Join(dir, part))
	}
	if exists(filepath.Join(dir, "pyvenv.cfg")) {
		t.program(filepath.Join(dir, "bin", "python"), 0)
	}
}

// program shows one, and each step of the way if it is a link.
func (t toolchains) program(path string, links int) {
	if !isProgram(path) || links > 8 || !t.trusts(path) {
		return
	}
	dir := filepath.Dir(path)
	if before, _, found := strings.Cut(path, "/node_modules/"); found {
		t.show(before + "/node_modules")
	} else if slices.Contains(programFolders, filepath.Base(dir)) && !t.shows(dir) {
		t.folder(dir, false)
	}
	t.show(path)
	if text, err := os.Readlink(path); err == nil {
		t.program(absolute(dir, text), links+1)
		t.program(resolve(path), links+1)
	}
}
