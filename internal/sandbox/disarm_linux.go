package sandbox

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// disarm takes out of a repository, and of its submodules and worktrees, all that would have Git run a program. It also
// readies them to be moved to a path. It returns what it has moved aside, by the paths after that move. Nothing else
// may change the files meanwhile.
func disarm(from, to string) ([]Change, error) {
	if isLink(from) || !isDir(from) {
		return nil, errors.New("it is not a folder")
	}
	d := &disarming{from: from, to: to}
	d.gitDir(from, 0)
	return d.changes, d.err
}

type disarming struct {
	from, to string
	changes  []Change
	err      error
}

func (d *disarming) moveAside(path string) {
	aside, err := moveAside(path)
	why := "Git would act on it, so it was moved here from " + filepath.Base(path)
	d.changes, d.err = append(d.changes, Change{rebase(aside, d.from, d.to), why}), cmp.Or(d.err, err)
}

func (d *disarming) gitDir(dir string, depth int) {
	in := func(name string) string { return filepath.Join(dir, name) }
	linked := depth > 0 && filepath.Base(filepath.Dir(dir)) == "worktrees" && hasText(in("commondir"), []byte("../..\n"))
	if linked {
		d.rewrite(in("commondir"), "../..\n")
	} else if exists(in("commondir")) {
		d.moveAside(in("commondir"))
	}
	if exists(in("config.worktree")) {
		d.moveAside(in("config.worktree"))
	}
	if isLink(in("hooks")) || slices.ContainsFunc(children(in("hooks")), func(hook string) bool {
		return !strings.HasSuffix(hook, ".sample")
	}) {
		d.moveAside(in("hooks"))
	}
	workTree := ""
	if tree := treeOf(dir); depth > 0 && tree != "" && gitDirOf(tree) == dir && !isLink(filepath.Join(tree, ".git")) {
		workTree = d.reconnect(tree, rebase(dir, d.from, d.to), linked)
	}
	d.config(in("config"), workTree)
	d.gitDirsIn(in(modulesFolder), depth+1)
	d.gitDirsIn(in("worktrees"), depth+1)
}

// gitDirsIn also looks deeper, since a submodule's name may have slashes.
func (d *disarming) gitDirsIn(folder string, depth int) {
	if isLink(folder) || depth >= maxGitDepth && isDir(folder) {
		d.moveAside(folder)
		return
	}
	for _, path := range children(folder) {
		if !isLink(path) && (isGitDir(path) || isConfigured(path)) {
			d.gitDir(path, depth)
		} else {
			d.gitDirsIn(path, depth+1)
		}
	}
}

// reconnect has the .git file of a linked work tree or a submodule name where its repository will be. It returns the
// lines by which a submodule names the tree in its turn. The paths are as Git writes them.
func (d *disarming) reconnect(tree, gitDir string, linked bool) string {
	there, _ := filepath.Rel(tree, gitDir) // both are absolute
	back, _ := filepath.Rel(gitDir, tree)
	if linked {
		there = gitDir
	}
	d.rewrite(filepath.Join(tree, ".git"), "gitdir: "+there+"\n")
	return "[core]\n" + gitSetting("worktree", back)
}

func (d *disarming) config(path, more string) {
	if !exists(path) {
		return
	}
	text := workTreeLine.ReplaceAllString(readSmall(path), "") // Git has written it because of the link
	plain := plainConfig(text)
	if isDir(path) || plain != text+"\n" {
		d.moveAside(path)
	}
	d.rewrite(path, plain+more)
}

// rewrite makes a new file even for the same text, since the old one may have a second name that stays writable.
func (d *disarming) rewrite(path, text string) {
	fresh := asideName(path)
	d.err = cmp.Or(d.err, createFile(fresh, text), os.Rename(fresh, path))
}
