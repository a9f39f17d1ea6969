package sandbox

import (
	"cmp"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// disarm takes the links, the hooks and all but harmless settings out of a repository, and out of those of its
// submodules and worktrees. The repository is about to move from one path to another, a .git, and the changes are named
// by the second. Nothing else may change the files meanwhile.
func disarm(from, to string) ([]Change, error) {
	changes, err := removeLinks(from, time.Time{})
	d := &disarming{from: from, to: to, changes: changes, err: err}
	refs := "" // the folder of refs or of their logs that the walk is in, where a branch may be named config
	err = filepath.WalkDir(from, func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		inRefs := refs != "" && within(dir, refs)
		if !inRefs && (entry.Name() == "refs" || entry.Name() == "logs") && isGitDir(filepath.Dir(dir)) {
			refs, inRefs = dir, true
		}
		if dir == from || isGitDir(dir) || hasObjectsAndRefs(dir) || !inRefs && isConfigured(dir) {
			d.gitDir(dir)
		}
		return d.err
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
	d.changes, d.err = append(d.changes, movedAside(path, aside)), cmp.Or(d.err, err)
}

func movedAside(path, aside string) Change {
	return Change{aside, "Git would act on it, so it was moved here from " + filepath.Base(path)}
}

func (d *disarming) gitDir(dir string) {
	in := func(name string) string { return filepath.Join(dir, name) }
	if filepath.Base(filepath.Dir(dir)) == worktreesFolder && hasText(in("commondir"), []byte(twoUp)) {
		d.err = cmp.Or(d.err, rewrite(in("commondir"), twoUp))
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
	plain, _ := plainConfig(text, isOwnTree)
	if plain != text+"\n" && text != "" || isDir(in("config")) {
		d.moveAside(in("config"))
	}
	d.err = cmp.Or(d.err, rewrite(in("config"), plain))
}
