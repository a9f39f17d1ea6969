package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/writ-engine/writ/internal/lazyregexp"
)

// runsByItself has the files that a shell, an editor, a package manager or a service runs without being asked to.
var runsByItself = []struct {
	path *lazyregexp.Regexp
	why  string
}{
	{pathPattern(`\.envrc|\.?mise(\.local)?\.toml|\.(bash|zsh)rc|\.(bash_|z)?profile|\.zshenv`), "a shell runs it"},
	{pathPattern(`\.(husky|githooks)/.*|\.pre-commit-config\.yaml|\.?lefthook(-local)?\.ya?ml`), "Git's hooks run it"},
	{pathPattern(`\.gitmodules|\.gitconfig`), "Git acts on it"},
	{pathPattern(`\.vscode/(tasks|settings|launch|mcp)\.json|[^/]*\.code-workspace|\.devcontainer(/.*|\.json)|` +
		`\.idea/.*\.xml|\.zed/.*|\.cursor/(mcp|hooks)\.json|\.(exrc|nvim\.lua|dir-locals\.el)`), "an editor acts on it"},
	{pathPattern(`\.github/(workflows|actions)/.*|\.gitlab-ci\.yml|\.circleci/.*|Jenkinsfile`), "CI runs it"},
	{pathPattern(`package\.json|\.npmrc|\.yarnrc(\.yml)?|\.pnpmfile\.cjs|\.cargo/config(\.toml)?|build\.rs|setup\.py|` +
		`conftest\.py|(site|user)customize\.py|(GNUm|M|m)akefile`), "a build or an install runs it"},
	{pathPattern(`\.(claude|codex|gemini)/(settings[^/]*\.json|hooks\.json|config\.toml|\.env)|\.mcp\.json`),
		"an agent's host acts on it"},
	{pathPattern(`writ\.yaml`), "Writ's commands take it for their project in that folder"},
}

func pathPattern(names string) *lazyregexp.Regexp { return lazyregexp.New(`/(` + names + `)$`) }

var (
	gitRuns = lazyregexp.New(`^/(config|config\.worktree|commondir|hooks|hooks/.*|rebase-merge/git-rebase-todo)$`)
	// An install fills these with files of the names above. A repository in one is still listed.
	installed = lazyregexp.New(`/(node_modules|site-packages)/`)
)

// changes returns those made since a time. It goes by the time of an inode's last change, which no program can set,
// so nothing has to be read before the command starts.
func (l *layout) changes(since time.Time) []Change {
	w := &changeWalk{layout: l, since: since}
	for _, root := range l.roots {
		if !slices.ContainsFunc(l.roots, func(outer string) bool { return isBelow(root, outer) }) {
			w.walk(root, nil)
		}
	}
	slices.SortFunc(w.found, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	return slices.Compact(w.found)
}

type changeWalk struct {
	*layout
	since time.Time
	found []Change
}

// walk looks at a folder, which is in those repositories. A .git counts without a HEAD, which could come later.
func (w *changeWalk) walk(dir string, gitDirs []string) {
	entries, err := os.ReadDir(dir)
	if err != nil && isDir(dir) && w.changed(dir) {
		w.found = append(w.found, Change{dir, "it cannot be read, so anything may be in it"})
	}
	hasHead := slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == "HEAD" })
	if filepath.Base(dir) == ".git" || hasHead && isGitDir(dir) {
		gitDirs = append(gitDirs, dir)
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		how, covered := w.covers[path]
		if covered && how != writable && entry.Name() != modulesFolder || slices.Contains(w.pins, path) {
			continue
		}
		if slices.Contains(w.absent, dir) && entry.Name() == "config" && !strings.Contains(readSmall(path), "url = ") {
			continue // it was disarmed, and names no remote
		}
		if entry.IsDir() {
			w.walk(path, gitDirs)
		} else if why := whyItRuns(path, gitDirs, entry); why != "" && w.changed(path) {
			w.found = append(w.found, Change{path, why})
		}
	}
}

func whyItRuns(path string, gitDirs []string, entry fs.DirEntry) string {
	gitRunsIn := func(gitDir string) bool { return gitRuns.MatchString(path[len(gitDir):]) }
	switch {
	case entry.Name() == ".git":
		return "it leads Git to another repository"
	case slices.ContainsFunc(gitDirs, gitRunsIn) && !strings.HasSuffix(path, ".sample"):
		return "Git acts on it in that repository"
	case installed.MatchString(path):
		return ""
	case entry.Type() == fs.ModeSymlink && settingsFolder.MatchString(path):
		return "it is a link in place of a tool's folder"
	}
	for _, kind := range runsByItself {
		if kind.path.MatchString(path) {
			return kind.why
		}
	}
	return ""
}

var settingsFolder = pathPattern(
	`\.(husky|githooks|vscode|devcontainer|idea|zed|cursor|github|cargo|claude|codex|gemini)`)

// changed also counts a move of a folder that the file is in.
func (w *changeWalk) changed(path string) bool {
	if changed, _ := fileTimes(path); changed.After(w.since) {
		return true
	}
	for dir := filepath.Dir(path); withinAny(dir, w.roots) && !slices.Contains(w.roots, dir); dir = filepath.Dir(dir) {
		// A new entry sets both times of a folder, and a move only the first.
		if changed, modified := fileTimes(dir); changed.After(w.since) && !changed.Equal(modified) {
			return true
		}
	}
	return false
}
