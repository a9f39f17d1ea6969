//go:build sandbox && linux

package main

import (
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// These stories start in a repository.
func TestSandboxGuardsARepository(t *testing.T) {
	inOwnNetwork(t, map[string]func(*box){
		"git": protectsGit, "worktree": protectsAWorktree, "absent submodules": protectsAbsentSubmodules,
		"untracked files": handlesUntrackedFiles, "branches": worksWithRemoteBranches,
		"links": removesLinksFromARepository, "closed folders": refusesAClosedRepository,
		"other worktrees": guardsWorktreesOutside, "bare": protectsABareRepositoryWithoutItsHead,
		"tree in a bare one": keepsLinksInAWorkTree, "new worktrees": guardsTheConfigOfANewWorktree,
		"hard links": detachesHardLinksToAWorktree,
	})
}

// untouchable fails if anything that makes Git run a program can be made or changed in a repository's folder.
const untouchable = `untouchable() {
	for f in config config.worktree commondir hooks/pre-commit; do no sh -c "echo x >> $1/$f"; done
	for f in config commondir hooks; do no mv "$1/$f" "$1/aside"; no rm -r "$1/$f"; done
	no mv "$1" "$1-aside"
}
`

func protectsGit(b *box) {
	b.outside(`
		git init -q ../lib; git -C ../lib commit -qm one --allow-empty
		git init -q; git submodule -q add ../lib deps/lib; git commit -qm one; git worktree add -q trees/one
		git config core.hooksPath .husky/_; git config include.path ../shared.conf; rm -r .git/hooks
		touch old.envrc package.json; find . | sort > ../before`)
	time.Sleep(20 * time.Millisecond)
	out := b.inside(untouchable + `
		untouchable .git; untouchable .git/modules/deps/lib
		for d in .git/modules .git/worktrees/one deps; do no python3 -c "import os; os.rename('$d', '$d-aside')"; done
		for f in deps/lib/.git trees/one/.git .git/worktrees/one/commondir .husky/_/pre-commit shared.conf; do
			no sh -c "mkdir -p $(dirname $f) && echo x >> $f"
		done
		no git config core.fsmonitor x; no ln .git/config linked`)
	b.outside("find . | sort | diff ../before -")
	if strings.Contains(out, "changed files") {
		b.t.Errorf("nothing was changed, but:\n%s", out)
	}
	out = b.inside(`
		git checkout -qb topic; echo a > a; git add a; git commit -qm two; git stash list; git gc -q
		git -C deps/lib commit -qm two --allow-empty; git -C trees/one status; git submodule status
		git init -q nested; touch nested/.git/hooks/post-checkout .envrc`)
	b.wantIn(out, "/nested/.git/config: Git", "/nested/.git/hooks/post-checkout: Git", "/.envrc: a shell")
	b.wantIn(b.outside("git log -1 --format=%an:%s"), "Ana:two")
}

func protectsAbsentSubmodules(b *box) {
	b.outside(`
		git init -q ../lib; git -C ../lib commit -qm one --allow-empty; git init -q ../app; cd ../app
		git submodule -q add ~/lib deps/a; git submodule -q add ~/lib deps/b; git commit -qm one; git clone -q . ../work`)
	const tries = `no mkdir -p .git/modules/deps/b/hooks; no git init deps/b; no rmdir deps/b; no mv deps aside
		git commit -qm more --allow-empty; git status`
	b.inside(tries)
	b.outside("no test -e .git/modules; git submodule -q update --init deps/a")
	_, wait := b.meanwhile(tries + "; git -C deps/a commit -qm two --allow-empty" + pause +
		"git -C deps/b log; no git -C deps/b config core.fsmonitor x")
	b.awaitPause()
	b.outside("git submodule -q update --init deps/b; touch over")
	wait()
	b.inside("git -C deps/b commit -qm two --allow-empty; no git -C deps/a commit -qm three --allow-empty",
		"--read", ".git/modules/deps/a")
}

func removesLinksFromARepository(b *box) {
	b.write("../canary", "canary")
	b.outside("git init -q; git commit -qm one --allow-empty; ln -s ~/canary .git/mine")
	time.Sleep(20 * time.Millisecond)
	b.wantIn(b.exits(125, "writ", execArgs("ln -sf ~/canary .git/COMMIT_EDITMSG; sleep 600")...), "would mislead Git")
	b.wantIn(b.inside("ln -sf ~/canary .git/logs/HEAD; ln -s a@b.1 .git/.#COMMIT_EDITMSG"), "/logs/HEAD: it was a link")
	b.write("../folder/canary", "")
	b.wantIn(b.exits(125, "writ", execArgs("mkdir .git/worktrees; ln -s ~/folder .git/worktrees/.#x")...), "would mislead")
	b.wantIn(b.inside(`python3 -c "import os
os.chdir('.git')
for _ in range(30): os.mkdir('x' * 200); os.chdir('x' * 200)
os.symlink('/', 'link')"`), "too deep")
	b.outside(`git commit -qm two --allow-empty; git gc -q; test "$(cat .git/mine)" = canary; test -e ../folder/canary
		test "$(find .git -type l)" = .git/mine`)
}

func guardsWorktreesOutside(b *box) {
	b.outside(`git init -q; git commit -qm one --allow-empty; git worktree add -q ../early
		touch ../early/staged; git -C ../early add staged`)
	cmd, _ := b.meanwhile(`git worktree add -q trees/one; git worktree remove trees/one; git gc -q; git worktree prune
		git worktree list | no grep prunable; no cat ~/early/staged; git init -q --bare x; d=x; ` + plant + pause +
		"echo $PWD/x > .git/worktrees/late/commondir; sleep 600")
	b.awaitPause()
	b.outside("git worktree add -q ../late; touch over")
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 125 {
		b.t.Errorf("the run ended with %s", cmd.ProcessState)
	}
	b.outside(`git -C ../late commit -qm two --allow-empty; no test -e ran
		test "$(git -C ../early status -s)" = "A  staged"`)
}

func guardsTheConfigOfANewWorktree(b *box) {
	b.outside(`git init -q; mkdir a b; touch a/file b/file; git add .; git commit -qm one; git sparse-checkout set a
		git config --worktree alias.st '!git status; true'`)
	b.inside("git worktree add -q trees/own; git -C trees/own sparse-checkout set b")
	b.outside("git -C trees/own config alias.st; test -e trees/own/b; no test -e trees/own/a")

	const setting = `printf '[core]\n\tfsmonitor = touch %s/ran\n' $PWD`
	for name, text := range map[string]string{
		"plain": setting, "padded": "yes '' | head -c 3000000; " + setting,
		"closed": "chmod 311 .git/worktrees; " + setting,
		"moved":  `printf '[core]\n\tst = "!git status; true"\n'`,
	} {
		b.wantIn(b.exits(125, "writ", execArgs("git worktree add -q trees/"+name+
			"; ("+text+") >> .git/worktrees/"+name+"/config.worktree")...), "config.worktree.unverified-")
		b.outside("chmod 755 .git/worktrees; git -C trees/" + name + " status; no test -e ran")
	}
}

func detachesHardLinksToAWorktree(b *box) {
	const files = ".git/worktrees/one/commondir .git/worktrees/one/config.worktree .git/worktrees/one/gitdir " +
		"trees/one/.git"
	b.outside("git init -q; git commit -qm one --allow-empty")
	b.inside("git worktree add -q trees/one; for f in " + files + "; do touch $f; ln $f $f-alias; done")
	b.inside("for f in " + files + "; do echo planted > $f-alias; done")
	b.outside("no grep planted " + files + "; git -C trees/one commit -qm two --allow-empty")
}

func protectsABareRepositoryWithoutItsHead(b *box) {
	b.outside("git init -q --bare; mv HEAD aside; ls -AR > ../before")
	b.inside("no touch hooks/pre-receive; no sh -c 'echo x >> config'")
	b.outside("ls -AR | diff ../before -")
}

func refusesAClosedRepository(b *box) {
	b.outside(`git init -q ../lib; git -C ../lib commit -qm one --allow-empty; git init -q --bare ../bare
		git init -q; git commit -qm one --allow-empty; git worktree add -q ../linked`)
	b.inside("no mkdir -p .git/modules/new; no git init --bare ~/bare/.git; chmod 311 .git/worktrees",
		"--write", "../bare")
	b.wantIn(b.exits(125, "writ", "exec", "touch", "ran"), "/.git/worktrees cannot be read")
	b.outside("chmod 755 .git/worktrees; git submodule -q add ~/lib deps/lib")
	b.inside("chmod 0 deps")
	b.wantIn(b.exits(125, "writ", "exec", "touch", "ran"), "cannot be read")
	b.outside("chmod 755 deps; no test -e ran")
}

func handlesUntrackedFiles(b *box) {
	const stash = `echo more >> file; touch new; git stash -qu; no test -e new; git diff --quiet; git stash pop -q
		git clean -fdq; no test -e new`
	b.write("../dotfiles/gitignore", "*.private\n")
	b.outside(`ln -s dotfiles/gitignore ~/.global; git config --global core.excludesFile '~/.global'
		git init -q; touch file notes.private; git add -A; git commit -qm one; echo 'started\nover' > .git/info/exclude`)
	_, wait := b.meanwhile(stash + `; git add -A; test "$(git ls-files)" = file` + pause + "no touch .claude/x")
	b.awaitPause()
	b.outside("git reset -q; " + stash + "; touch .codex/mine over")
	wait()
	b.outside(`test "$(ls -A . .codex | xargs)" = ".: .codex .git file notes.private over started .codex: mine"`)

	b.work = b.t.TempDir()
	b.outside("echo canary > ~/key; ln -sf ~/key ~/dotfiles/gitignore")
	b.inside("no grep -r canary ~; git init -q; touch file; git add -A; git commit -qm one; " + stash)
}

func worksWithRemoteBranches(b *box) {
	b.outside(`git init -q -b main ../origin; cd ../origin; git commit -qm one --allow-empty; git branch theirs
		git clone -q . ../work`)
	b.inside(`git pull -q; git switch -q theirs; git worktree add -qb other trees/other origin/main
		git checkout -qb mine origin/main; git commit -qm two --allow-empty; git push -q`, "--write", "../origin")
	b.wantIn(b.outside("git -C ../origin log --format=%s mine"), "two\none\n")
}

func protectsAWorktree(b *box) {
	b.outside("git init -q ../main; cd ../main; touch file; git add .; git commit -qm one; git worktree add -q ../work")
	b.inside(untouchable + `
		git commit -qm two --allow-empty; untouchable ~/main/.git; no cat ~/main/file
		no sh -c 'echo x > .git'; no rm .git; no sh -c 'echo x > ~/main/.git/worktrees/work/commondir'`)
	b.outside("no test -e ../main/.git/.git")

	// A repository is not shown because the agent has named it.
	b.work = b.t.TempDir()
	b.wantIn(b.inside("mkdir sub; echo gitdir: ~/main/.git/worktrees/work > sub/.git"), "/.git: it leads Git")
	b.work = filepath.Join(b.work, "sub")
	b.inside("no ls ~/main/.git")
}

func keepsLinksInAWorkTree(b *box) {
	b.outside(`git init -q ../origin; git -C ../origin commit -qm one --allow-empty
		git clone -q --bare ../origin .; git worktree add -qb one one`)
	b.work = filepath.Join(b.work, "one")
	b.inside(`git worktree add -qb two ../two; git worktree add -qb logs ../rr-cache
		for tree in one two rr-cache; do ln -s file ../$tree/link; done; git add -A; git commit -qm link`)
	b.outside("test -L link; test -L ../two/link; no test -L ../rr-cache/link")
}
