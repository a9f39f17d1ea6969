package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/writ-engine/writ/internal/lazyregexp"
)

// Most of a repository's folder must stay writable, and a mount can protect only a name that is known at the start.
// These functions find what a command has left under other names to mislead Git outside.

// twoUp is what Git writes into the commondir of a linked work tree.
const twoUp = "../..\n"

// isNewLink reports whether a file of a repository is a link that was made since a time. Git writes through one,
// as through COMMIT_EDITMSG, and so could be made to write its own configuration or any file of the user's.
func isNewLink(path string, entry fs.DirEntry, since time.Time) bool {
	if entry.Type() != fs.ModeSymlink {
		return false
	}
	text, _ := os.Readlink(path)
	changed, _ := fileTimes(path)
	isShelter := text == shelterLink && entry.Name() == "config" && !since.IsZero() // another sandbox's
	return changed.After(since) && !isShelter
}

// newLinksAtTheTop looks where Git keeps the files whose text a command can choose, and where `git gc` empties folders.
func newLinksAtTheTop(gitDir string, since time.Time) (links []string) {
	for _, dir := range []string{gitDir, filepath.Join(gitDir, worktreesFolder)} {
		if changed, _ := fileTimes(dir); changed.Before(since) {
			continue
		}
		entries, _ := os.ReadDir(dir) // one that is gone has none
		for _, entry := range entries {
			isEditorsLock := dir == gitDir && strings.HasPrefix(entry.Name(), ".#")
			if path := filepath.Join(dir, entry.Name()); isNewLink(path, entry, since) && !isEditorsLock {
				links = append(links, path)
			}
		}
	}
	return links
}

// removeLinks removes the new ones in all of a repository's folder.
func removeLinks(gitDir string, since time.Time) (changes []Change, err error) {
	const longestPath = 2048 // below the repository; past twice that, a path cannot be opened
	err = filepath.WalkDir(gitDir, func(path string, entry fs.DirEntry, walkErr error) error {
		why := "it was too deep to be searched for links, so it was removed"
		if walkErr != nil {
			return nil // it is gone, or another user's
		} else if entry.IsDir() && isWorkTreeIn(gitDir, path) {
			return fs.SkipDir
		} else if isNewLink(path, entry, since) {
			text, _ := os.Readlink(path)
			why = fmt.Sprintf("it was a link to %.200q, through which Git could write, so it was removed", text)
		} else if len(path)-len(gitDir) < longestPath {
			return nil
		}
		//nolint:gosec // this process reaches no more files than the command
		if err := os.RemoveAll(path); errors.Is(err, unix.EROFS) || errors.Is(err, unix.EBUSY) {
			return nil // it is protected, and so the user's
		} else if err != nil {
			return err
		}
		changes = append(changes, Change{path, why})
		return nil
	})
	return changes, err
}

var gitsOwnFolder = lazyregexp.New(
	`^/(objects|refs|reftable|logs|info|worktrees|modules|rr-cache|rebase-\w+|sequencer|lfs|[A-Z]+_[A-Z_]+)(/|$)`)

// isWorkTreeIn reports whether a folder in a repository's is a linked work tree, as many keep in a bare one.
func isWorkTreeIn(gitDir, dir string) bool {
	return dir != gitDir && !gitsOwnFolder.MatchString(dir[len(gitDir):]) && sharedGitDir(dir) == gitDir
}

// misleadingWorktreeFiles returns those by which a linked work tree would take its hooks and configuration from
// elsewhere than the repository. It passes over the folders that are protected.
func misleadingWorktreeFiles(gitDir string, protected []string) (paths []string) {
	for _, dir := range children(filepath.Join(gitDir, worktreesFolder)) {
		if slices.Contains(protected, dir) || isLink(dir) {
			continue
		}
		commondir := filepath.Join(dir, "commondir")
		// Git may be writing or removing the file right now. Other programs write the whole path.
		usual := func(text string) bool { return hasText(commondir, []byte(text)) }
		if exists(commondir) && !slices.ContainsFunc([]string{"", twoUp, gitDir + "\n", gitDir + "/\n"}, usual) &&
			exists(commondir) {
			paths = append(paths, commondir)
		}
		if objects := filepath.Join(dir, "objects"); exists(objects) { // with which it is a repository of its own
			paths = append(paths, objects)
		}
		if config := filepath.Join(dir, "config.worktree"); hasNewSettings(config, protected) {
			paths = append(paths, config)
		}
	}
	return paths
}

// hasNewSettings reports whether a config.worktree has a line that is neither harmless nor in that of a protected
// folder, from which `git worktree add` copies it.
func hasNewSettings(config string, protected []string) bool {
	if info, err := os.Lstat(config); err != nil {
		return false
	} else if !info.Mode().IsRegular() || info.Size() > smallFile {
		return true
	}
	linesIn := func(file string) []string {
		_, others := plainConfig(readSmall(file), func(string) bool { return false })
		return others
	}
	lines := linesIn(config)
	for i := 0; i < len(protected) && len(lines) > 0; i++ {
		copied := linesIn(filepath.Join(protected[i], "config.worktree"))
		lines = slices.DeleteFunc(lines, func(line string) bool { return slices.Contains(copied, line) })
	}
	return len(lines) > 0
}
