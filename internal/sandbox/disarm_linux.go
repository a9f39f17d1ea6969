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
	"time"

	"golang.org/x/sys/unix"
)

// disarm takes the links, the hooks and all but harmless settings out of a repository, and out of those of its
// submodules and worktrees. The repository is about to move from one path to another, a .git, and the changes are named
// by the second. Nothing else may change the files meanwhile.
func disarm(from, to string) ([]Change, error) {
	changes, err := removeLinks(from, time.Time{})
	d := &disarming{from: from, to: to, changes: changes, err: err}
	err = filepath.WalkDir(from, func(dir string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() &&
			(dir == from || isGitDir(dir) || isConfigured(dir) && !amongRefs.MatchString(dir[len(from):]+"/")) {
			d.gitDir(dir)
		}
		return cmp.Or(err, d.err)
	})
	for i := range d.changes {
		d.changes[i].Path = rebase(d.changes[i].Path, from, to)
	}
	return d.changes, err
}

type disarming struct {
	from, to string
	changes  []Change
	err      error
}

func (d *disarming) moveAside(path string) {
	aside, err := moveAside(path)
	why := "Git would act on it, so it was moved here from " + filepath.Base(path)
	d.changes, d.err = append(d.changes, Change{aside, why}), cmp.Or(d.err, err)
}

func (d *disarming) gitDir(dir string) {
	const twoUp = "../..\n"
	in := func(name string) string { return filepath.Join(dir, name) }
	if filepath.Base(filepath.Dir(dir)) == "worktrees" && hasText(in("commondir"), []byte(twoUp)) {
		d.rewrite(in("commondir"), twoUp)
	} else if exists(in("commondir")) {
		d.moveAside(in("commondir"))
	}
	if exists(in("config.worktree")) {
		d.moveAside(in("config.worktree"))
	}
	if slices.ContainsFunc(children(in("hooks")), func(hook string) bool { return !strings.HasSuffix(hook, ".sample") }) {
		d.moveAside(in("hooks"))
	}
	if !exists(in("config")) {
		return
	}
	// A submodule names its work tree, into which Git writes. A later run keeps one that has a .git from being replaced.
	isOwnTree := func(named string) bool {
		tree := absolute(rebase(dir, d.from, d.to), named)
		return named == filepath.Clean(named) && isBelow(tree, filepath.Dir(d.to)) && !within(tree, d.to) &&
			resolve(tree) == tree && exists(filepath.Join(tree, ".git"))
	}
	text := readSmall(in("config"))
	plain := plainConfig(text, isOwnTree)
	if plain != text+"\n" && text != "" || isDir(in("config")) {
		d.moveAside(in("config"))
	}
	d.rewrite(in("config"), plain)
}

// rewrite makes a new file even for the same text, since the old one may have a second name that stays writable.
func (d *disarming) rewrite(path, text string) {
	fresh := asideName(path)
	d.err = cmp.Or(d.err, createFile(fresh, text), os.Rename(fresh, path))
}

// isPlanted reports whether a file of a repository is a link that was made since a time. Git writes through such a
// link, as through COMMIT_EDITMSG, and so could be made to write its own configuration or any file of the user's.
func isPlanted(path string, entry fs.DirEntry, since time.Time) bool {
	if entry.Type() != fs.ModeSymlink || strings.HasPrefix(entry.Name(), ".#") { // an editor's lock
		return false
	}
	text, _ := os.Readlink(path)
	changed, _ := fileTimes(path)
	return changed.After(since) && (text != shelterLink || entry.Name() != "config" || since.IsZero())
}

// removeLinks removes those that were planted in a repository.
func removeLinks(gitDir string, since time.Time) (changes []Change, err error) {
	err = filepath.WalkDir(gitDir, func(path string, entry fs.DirEntry, walkErr error) error {
		if walkErr != nil || !isPlanted(path, entry, since) {
			return nil // a folder that this process cannot read is another user's
		}
		text, _ := os.Readlink(path)
		//nolint:gosec // this process reaches no more files than the command
		if err := os.Remove(path); errors.Is(err, unix.EROFS) || errors.Is(err, unix.EBUSY) {
			return nil // it is protected, and so the user's
		} else if err != nil {
			return err
		}
		why := fmt.Sprintf("it was a link to %.200q, through which Git could write, so it was removed", text)
		changes = append(changes, Change{path, why})
		return nil
	})
	return changes, err
}
