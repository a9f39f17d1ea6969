//go:build sandbox && linux

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// These stories start in a folder that has no repository.
func TestSandboxHoldsBackANewRepository(t *testing.T) {
	inOwnNetwork(t, map[string]func(*box){
		"none": leavesNoTrace, "ordinary work": keepsOrdinaryWork, "planted": disarmsANewRepository,
		"running": hidesItUntilTheLastEnds, "killed": publishesItAfterAKill, "crashed": takesItUpAfterACrash,
		"bare": endsAtABareRepository, "trees": keepsSubmodulesAndWorktrees, "both": keepsBothRepositories,
		"views": coversEachViewOfIt,
	})
}

const (
	firstCommit = `git init -q -b main; git remote add origin https://example.com/a.git; git commit -qm one --allow-empty
	`
	// plant gives the repository in $d two ways to make the file ran in the working directory.
	plant = `git config -f $d/config core.fsmonitor "touch $PWD/ran"
		printf '#!/bin/sh\ntouch %s/ran' "$PWD" > $d/hooks/pre-commit; chmod +x $d/hooks/pre-commit
	`
	nothingRuns = "git status || true; git commit -qm two --allow-empty || true; no test -e ran\n"
)

func leavesNoTrace(b *box) {
	b.outside("git init -q; git commit -qm one --allow-empty; mkdir part")
	b.work = filepath.Join(b.work, "part")
	b.write("go.mod", "module example.com/a\n")
	b.write("main.go", "package main\n\nfunc main() {}\n")
	_, wait := b.meanwhile("no git status; no rmdir .git; no mv .git aside; go list ." + pause)
	b.awaitPause()
	b.outside(`git log; git add -A; test "$(git ls-files | xargs)" = "go.mod main.go started"; touch over`)
	if out := wait(); strings.Contains(out, "changed files") {
		b.t.Errorf("nothing that runs was changed, but:\n%s", out)
	}
	b.outside(`test "$(ls -A | xargs)" = "go.mod main.go over started"`)
}

func keepsOrdinaryWork(b *box) {
	out := b.inside(`git init -q --bare /tmp/origin
		git init -q -b main; echo one > file; git add -A; git commit -qm one; git clean -ffdxq || true
		git remote add origin /tmp/origin; git push -qu origin main; git branch -q --track topic origin/main
		echo two > file; git stash -q; git stash pop -q
		cp -r . /tmp/copy; git -C /tmp/copy reset -q --hard; git commit -qam two; git push -q; git gc -q`)
	if b.wantIn(out, "/.git/config: Git"); strings.Contains(out, ".unverified-") {
		b.t.Errorf("something was moved aside:\n%s", out)
	}
	b.wantIn(b.outside(`test "$(ls -A | xargs)" = ".git file"; test "$(git ls-files)" = file
		git fsck; git log --format=%s origin/main; git config branch.topic.merge`), "two\none\n", "heads/main")
	b.inside(untouchable + "untouchable .git; git commit -qm three --allow-empty")
}

func disarmsANewRepository(b *box) {
	for name, script := range map[string]string{
		"hooks":     firstCommit + "d=.git; " + plant + "git commit -qm two --allow-empty; rm ran; chmod 500 $d/hooks $d",
		"commondir": firstCommit + "d=common; git init -q --bare $d; " + plant + "echo $PWD/$d > .git/commondir",
		"links":     firstCommit + "d=$PWD/x; git init -q --bare x; " + plant + "rm -r .git/hooks; ln -s ../x/hooks .git",
		"work tree": firstCommit + "mkdir ~/elsewhere; touch ~/elsewhere/.git; git config core.worktree ~/elsewhere",
	} {
		b.work = filepath.Join(b.home, name)
		must(b.t, os.Mkdir(b.work, 0o700))
		b.wantIn(b.inside(script), ", so it was ")
		b.outside("chmod -R u+w .; no git config core.worktree; " + nothingRuns)
		b.wantIn(b.outside("git log --format=%s; git remote -v"), "two\none\n", "https://example.com/a.git")
	}

	b.work = b.t.TempDir()
	b.outside("git config --global core.hooksPath tools/hooks")
	b.inside(firstCommit + "no sh -c 'mkdir -p tools/hooks && touch tools/hooks/pre-commit'")
	b.outside("git config --global --unset core.hooksPath; no test -e tools")

	// A second name of the configuration would be writable in the next run.
	b.work = b.t.TempDir()
	b.inside(firstCommit + "ln .git/config .git/other")
	b.inside(`printf '[core]\nfsmonitor = touch ran\n' >> .git/other`)
	b.outside(nothingRuns)
}

func hidesItUntilTheLastEnds(b *box) {
	_, wait := b.meanwhile(pause + "git commit -qm three --allow-empty; rm ran; d=.git; " + plant)
	b.awaitPause()
	b.inside(firstCommit+"d=.git; "+plant, "--agent", "codex")
	b.outside("no git rev-parse; " + nothingRuns + "touch over")
	b.wantIn(wait(), "/.git/config.unverified-", "/.git/hooks.unverified-")
	b.wantIn(b.outside(nothingRuns+"git log --format=%s"), "two\nthree\none\n")
}

func publishesItAfterAKill(b *box) {
	cmd, _ := b.meanwhile(firstCommit + "d=.git; echo y > started; while :; do " + plant + "done")
	b.awaitPause()
	b.outside("for i in $(seq 20); do " + nothingRuns + "done")
	must(b.t, cmd.Process.Kill())
	_ = cmd.Wait() // it was killed
	b.await("the repository", func() bool { return b.read(".git/HEAD") != "" })
	b.wantIn(b.outside(nothingRuns+"git log --format=%s"), "two\none\n")
}

// A copy of the folder during a run is what a loss of power would leave.
func takesItUpAfterACrash(b *box) {
	_, wait := b.meanwhile(firstCommit + "d=.git; " + plant + pause)
	b.awaitPause()
	b.outside("cp -a . ../copy; touch over")
	wait()
	b.work = filepath.Join(b.home, "copy")
	b.wantIn(b.inside("git log"), "hooks.unverified-")
	b.wantIn(b.outside("no test -e .git/writ-pending; no git config core.fsmonitor; git log --format=%s"), "one\n")
}

func keepsBothRepositories(b *box) {
	_, wait := b.meanwhile(firstCommit + pause + "d=.git; " + plant)
	b.awaitPause()
	b.outside("git init -q; git commit -qm mine --allow-empty; touch over")
	b.wantIn(wait(), "could not safely become .git")
	b.wantIn(b.outside(nothingRuns+"git log --format=%s"), "two\nmine\n")
	b.wantIn(b.outside("git -C .git.unverified-* log --format=%s"), "one\n")
}

func coversEachViewOfIt(b *box) {
	alias := filepath.Join(b.t.TempDir(), "alias")
	must(b.t, os.Symlink(b.work, alias))
	b.inside("cd "+alias+"; "+firstCommit+"d=.git; "+plant+"test -e ~/work/.git/HEAD", "--write", alias)
	b.wantIn(b.outside(nothingRuns+"git log --format=%s"), "two\none\n")
}

func endsAtABareRepository(b *box) {
	const bare = "d=/tmp/bare; git init -q --bare $d; git -C $d config core.bare false; " + plant +
		"git -C $d config core.worktree $PWD; cp -r $d/* .; sleep 600"
	b.wantIn(b.exits(125, "writ", execArgs(bare)...), "was made a bare repository")
	b.outside(nothingRuns)

	b.work = b.t.TempDir()
	b.outside("git init -q")
	b.wantIn(b.exits(125, "writ", execArgs("rm .git/HEAD; "+bare)...), "was made a bare repository")
	b.outside(nothingRuns)
}

func keepsSubmodulesAndWorktrees(b *box) {
	b.inside(`git init -q /tmp/lib; git -C /tmp/lib commit -qm lib --allow-empty
		` + firstCommit + `git -c protocol.file.allow=always submodule -q add /tmp/lib deps/lib; git commit -qm sub
		git worktree add -qb config trees/one; echo '[core]' > .git/modules/deps/config; d=.git/modules/deps/lib; ` + plant +
		"d=.git/modules/refs/heads/x; git init -q --bare $d; " + plant + "rm $d/HEAD")
	b.outside("no test -e .git/modules/refs/heads/x/hooks; no grep fsmonitor .git/modules/refs/heads/x/config")
	b.outside(nothingRuns + `git -C deps/lib commit -qm two --allow-empty; git -C deps/lib config core.worktree
		git -C trees/one commit -qm two --allow-empty; git log config --; no test -e ran`)
}
