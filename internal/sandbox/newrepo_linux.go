package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/writ-engine/writ/internal/lazyregexp"
)

// `git init` must write a configuration, so a repository that is not there at the start cannot be read-only. Instead,
// the first process takes out of it all that would have Git run a program: at each look of its watch, and once more
// when the others have ended, also if Writ was killed.

// A command that put such files back after each look would keep them in force, so it is ended after this many.
const mostPlanted = 10

// newRepositories returns the places where Git would find one from a writable folder, and finds none now.
func (l *layout) newRepositories() (places []string) {
	for _, root := range l.roots {
		if isDir(root) && !isGitDir(root) {
			places = append(places, root)
			if dotGit := filepath.Join(root, ".git"); !exists(dotGit) {
				places = append(places, dotGit)
			}
		}
	}
	return places
}

// disarmAll also returns how many of the places needed it.
func disarmAll(places []string) (all []Change, count int) {
	for _, dir := range places {
		if changes := disarm(dir); len(changes) > 0 {
			all, count = append(all, changes...), count+1
		}
	}
	return all, count
}

// disarm returns what it has moved aside at such a place, and what it could not.
func disarm(dir string) (changes []Change) {
	remove := func(path, replacement string) {
		if aside, err := replace(path, replacement); err != nil {
			changes = append(changes, Change{path, "Git acts on it, and it could not be made safe: " + err.Error()})
		} else {
			changes = append(changes, Change{aside, "Git would act on it, so it was moved here from " + filepath.Base(path)})
		}
	}
	if filepath.Base(dir) == ".git" && exists(dir) && (isLink(dir) || !isDir(dir)) {
		remove(dir, "")
		return changes
	} else if filepath.Base(dir) != ".git" && !isGitDir(dir) {
		return nil
	}
	// Another sandbox may have its placeholders and its shelter there by now.
	if path := filepath.Join(dir, "commondir"); exists(path) && !hasText(path, []byte(sameDir.text)) {
		remove(path, "")
	}
	if path := filepath.Join(dir, "hooks"); isLink(path) || mayHaveHooks(path) {
		remove(path, "")
	}
	path := filepath.Join(dir, "config")
	file := path
	if text, _ := os.Readlink(path); text == shelterLink && !isLink(filepath.Join(dir, shelterFolder)) {
		file = filepath.Join(dir, shelterLink)
	}
	// Git may replace the file between the two readings, but hardly each time.
	for try := 1; exists(path); try++ {
		if plain := plainConfig(readSmall(file)); hasText(file, []byte(plain)) {
			break
		} else if try == 5 {
			remove(path, plain)
			break
		}
	}
	return changes
}

// mayHaveHooks reads only so many names, since a huge folder would hold up the watch.
func mayHaveHooks(dir string) bool {
	const mostSamples = 100
	f, err := os.OpenFile(dir, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return false
	}
	defer f.Close()
	names, _ := f.Readdirnames(mostSamples + 1)
	runs := func(name string) bool { return !strings.HasSuffix(name, ".sample") }
	return len(names) > mostSamples || slices.ContainsFunc(names, runs)
}

// replace moves a file aside, and puts the text in its place unless that is empty. It does both in one step where the
// file system can, since a `git config` that found no file would write one without the remotes and branches.
func replace(path, text string) (aside string, err error) {
	if text == "" {
		return moveAside(path)
	}
	aside = asideName(path)
	if createFile(aside, text) == nil &&
		unix.Renameat2(unix.AT_FDCWD, aside, unix.AT_FDCWD, path, unix.RENAME_EXCHANGE) == nil {
		return aside, nil
	}
	_ = os.Remove(aside) // it may not have been made
	if aside, err = moveAside(path); err != nil {
		return aside, err
	}
	return aside, createFile(path, text)
}

// createFile follows no link, since the command may have made one meanwhile.
func createFile(path, text string) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644) //nolint:gosec // as Git's own files
	if err != nil {
		return err
	}
	_, err = f.WriteString(text)
	return errors.Join(err, f.Close())
}

var (
	plainSection = lazyregexp.New(`^\[(\w+)( "[^"\\]*")?\]$`)
	plainValue   = lazyregexp.New(`^\s*(\w+) = [^\\\r]*$`)
	plainKeys    = strings.Fields(`core.repositoryformatversion core.filemode core.bare core.logallrefupdates
		core.ignorecase core.symlinks core.autocrlf extensions.objectformat extensions.refstorage user.name user.email
		remote.url remote.pushurl remote.fetch remote.tagopt branch.remote branch.merge branch.rebase pull.rebase
		init.defaultbranch submodule.active submodule.url`)
)

// plainConfig returns the lines of a configuration that are known to name no program.
func plainConfig(text string) string {
	var kept strings.Builder
	section := ""
	for line := range strings.SplitSeq(text, "\n") {
		if m := plainSection.FindStringSubmatch(line); m != nil {
			section = m[1]
		} else if m := plainValue.FindStringSubmatch(line); m == nil ||
			!slices.Contains(plainKeys, strings.ToLower(section+"."+m[1])) {
			continue
		}
		kept.WriteString(line + "\n")
	}
	return kept.String()
}
