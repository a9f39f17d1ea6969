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
)

// Git runs what its hooks and its configuration name, and commondir tells it where both are.

const (
	maxGitDepth = 16 // of submodules in submodules, and of includes

	modulesFolder   = "modules"   // has the repositories of submodules
	worktreesFolder = "worktrees" // has those of linked work trees
)

var (
	emptyFile = placeholder{}
	sameDir   = placeholder{text: "./\n"} // Git fails on a commondir that is empty
)

func isGitDir(dir string) bool {
	return exists(filepath.Join(dir, "HEAD")) && (hasObjectsAndRefs(dir) || exists(filepath.Join(dir, "commondir")))
}

func hasObjectsAndRefs(dir string) bool {
	return exists(filepath.Join(dir, "objects")) && exists(filepath.Join(dir, "refs"))
}

// isConfigured knows a repository by files that are protected: an earlier run may have taken HEAD away.
func isConfigured(dir string) bool {
	return readSmall(filepath.Join(dir, "config"))+readSmall(filepath.Join(dir, "commondir")) != ""
}

// gitDirOf returns the folder that a work tree's .git is or names, or "".
func gitDirOf(tree string) string {
	path := filepath.Join(tree, ".git")
	if named, found := strings.CutPrefix(readSmall(path), "gitdir: "); found {
		path = absolute(tree, named)
	}
	if !isDir(path) {
		return ""
	}
	return resolve(path)
}

func commonDirOf(gitDir string) string {
	return resolve(absolute(gitDir, readSmall(filepath.Join(gitDir, "commondir"))))
}

// sharedGitDir returns the repository of a linked work tree or a submodule. The agent may have written the file .git,
// so that repository must name the tree in its turn.
func sharedGitDir(tree string) string {
	gitDir := gitDirOf(tree)
	if gitDir == "" {
		return ""
	}
	common := commonDirOf(gitDir)
	if filepath.Dir(gitDir) == filepath.Join(common, worktreesFolder) && treeOf(gitDir) == tree {
		return common
	} else if common == gitDir && isGitDir(gitDir) && treeOf(gitDir) == tree {
		return gitDir
	}
	return ""
}

// treeOf returns the work tree that the folder of a linked one or a submodule names, or "".
func treeOf(gitDir string) string {
	if named := readSmall(filepath.Join(gitDir, "gitdir")); named != "" {
		return resolve(filepath.Dir(absolute(gitDir, named)))
	}
	for _, named := range readGitConfig(filepath.Join(gitDir, "config"))["core.worktree"] {
		return resolve(absolute(gitDir, named))
	}
	return ""
}

// A gitGuard protects the repositories that Git would enter from one work tree.
type gitGuard struct {
	*layout
	seen map[string]bool
	err  error
}

func (l *layout) protectRepository(root string) error {
	g := &gitGuard{layout: l, seen: map[string]bool{}}
	for dir := root; dir != "/"; dir = filepath.Dir(dir) { // a root may also be a part of one
		if isGitDir(dir) {
			g.gitDir(dir, 0)
		}
	}
	if slices.Contains(l.absent, filepath.Join(root, ".git")) &&
		readGitConfig(filepath.Join(root, "config"))["core.bare"] != nil { // another run may have taken HEAD away
		g.gitDir(root, 0)
	}
	g.tree(root, 0)
	for path := range l.covers {
		if isBelow(root, path) && l.covers[path] == readOnly {
			l.covers[root] = readOnly
		}
	}
	return g.err
}

func (g *gitGuard) keep(path string, absent placeholder) {
	g.err = cmp.Or(g.err, g.protect(path, absent))
}

// keepDetached is for a file that an earlier run may have made with a work tree, and so could have given a hard link.
func (g *gitGuard) keepDetached(path string, absent placeholder) {
	if g.isWritable(path) && hasHardLinks(path) && g.err == nil {
		if err := rewrite(path, readSmall(path)+"\n"); err != nil {
			g.err = fmt.Errorf("%s has a hard link, so it cannot be protected (%w): replace it with a copy", path, err)
		}
	}
	g.keep(path, absent)
}

// check refuses a folder that an earlier run may have closed, so as to hide a repository and then open it again.
func (g *gitGuard) check(folder string, err error) {
	if errors.Is(err, fs.ErrPermission) && g.isWritable(folder) && isMine(folder) && g.err == nil {
		g.err = fmt.Errorf("%s cannot be read, so a repository in it cannot be protected: "+
			"give it and the folders above it their rights back, as with `chmod u+rx`", folder)
	}
}

func (g *gitGuard) first(what, path string, depth int) bool {
	seen := g.seen[what+path]
	g.seen[what+path] = true
	return !seen && path != "" && depth < maxGitDepth
}

func (g *gitGuard) tree(tree string, depth int) {
	dotGit := filepath.Join(tree, ".git")
	if !g.first("tree", tree, depth) || !g.isWritable(tree) || isGitDir(tree) && !isGitDir(dotGit) {
		return
	}
	if _, err := os.Lstat(dotGit); err != nil && !slices.Contains(g.absent, dotGit) {
		g.check(tree, err)
		return
	}
	for _, config := range g.userGitConfigs() {
		g.config(config, tree, 0)
	}
	if slices.Contains(g.absent, dotGit) {
		return
	}
	if !isDir(dotGit) || isLink(dotGit) {
		g.keepDetached(dotGit, emptyFile)
	}
	submodules := readGitConfig(filepath.Join(tree, ".gitmodules"))["submodule.path"]
	if gitDir := gitDirOf(tree); gitDir != "" {
		if len(submodules) > 0 { // also of a linked work tree, which cannot be removed while it has that folder
			g.keep(filepath.Join(gitDir, modulesFolder), emptyFolder)
		}
		g.gitDir(gitDir, depth)
		g.config(filepath.Join(commonDirOf(gitDir), "config"), tree, 0)
		g.config(filepath.Join(gitDir, "config.worktree"), tree, 0)
	}
	for _, path := range submodules {
		path = resolve(filepath.Join(tree, path))
		if isDir(path) && len(children(path)) == 0 { // it is not checked out, and `git status` would enter a .git there
			g.keep(path, emptyFolder)
		}
		g.tree(path, depth+1)
	}
}

func (g *gitGuard) gitDir(dir string, depth int) {
	if !g.first("dir", dir, depth) {
		return
	}
	if g.isWritable(dir) {
		g.gitDirs = append(g.gitDirs, dir)
	}
	g.keepDetached(filepath.Join(dir, "commondir"), sameDir)
	g.keepDetached(filepath.Join(dir, "config.worktree"), emptyFile)
	if common := commonDirOf(dir); common != dir {
		g.keepDetached(filepath.Join(dir, "gitdir"), emptyFile)
		g.gitDir(common, depth+1)
		g.markTree(treeOf(dir), dir)
	} else {
		if g.isWritable(dir) && resolve(dir) == dir {
			g.shelters.enter(dir)
			g.keep(filepath.Join(dir, shelterFolder), emptyFolder)
		}
		g.keep(filepath.Join(dir, "config"), emptyFile)
		g.hooks(filepath.Join(dir, "hooks"))
		g.keep(filepath.Join(dir, modulesFolder), emptyFolder) // `git submodule update` takes up what it finds there
	}
	g.tree(treeOf(dir), depth+1)
	g.gitDirsIn(filepath.Join(dir, worktreesFolder), depth+1)
	g.gitDirsIn(filepath.Join(dir, modulesFolder), depth+1)
}

// markTree puts an empty file where a linked work tree that is not shown has its .git. Without one, Git would take
// the tree for gone, and `git worktree prune` would delete its index and its HEAD.
func (g *gitGuard) markTree(tree, gitDir string) {
	dotGit := filepath.Join(tree, ".git")
	if tree != "" && !isDir(dotGit) && gitDirOf(tree) == gitDir && !g.shows(dotGit) && !g.isWritable(dotGit) &&
		!withinAny(dotGit, kernelFolders) {
		g.binds = append(g.binds, mount{dotGit, dotGit, hidden})
	}
}

// gitDirsIn also looks deeper, since a submodule's name may have slashes.
func (g *gitGuard) gitDirsIn(folder string, depth int) {
	entries, err := os.ReadDir(folder)
	g.check(folder, err)
	for _, entry := range entries {
		if path := filepath.Join(folder, entry.Name()); isConfigured(path) {
			if _, covered := g.covers[path]; !covered && resolve(path) == path {
				g.covers[path] = writable
			}
			g.gitDir(path, depth)
		} else if !isLink(path) && depth < maxGitDepth {
			g.gitDirsIn(path, depth+1)
		}
	}
}

func (g *gitGuard) hooks(folder string) {
	g.keep(folder, emptyFolder)
	for _, hook := range children(folder) {
		if isLink(hook) { // often to a script in the work tree
			g.keep(hook, emptyFile)
		}
	}
}

// config protects the hooks and the further files that a configuration names.
func (g *gitGuard) config(file, tree string, depth int) {
	if !g.first("config"+tree, file, depth) {
		return
	}
	values := readGitConfig(file)
	for _, path := range values["core.hookspath"] {
		if path = g.gitPath(tree, path); path != tree {
			g.hooks(path)
		}
	}
	for _, path := range append(values["include.path"], values["includeif.path"]...) {
		path = g.gitPath(filepath.Dir(file), path)
		g.keep(path, emptyFile)
		g.config(path, tree, depth+1)
	}
}
