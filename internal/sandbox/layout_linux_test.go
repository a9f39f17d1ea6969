package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

var must = enginetest.Must

// newHome makes a home with a project and a working directory. A file's text that begins with -> makes it a link.
func newHome(t *testing.T, files map[string]string) Config {
	home := resolve(t.TempDir())
	files[".config/writ/writ.yaml"], files[".config/writ/state/homes/a/x"], files["work/x"] = "", "", ""
	for name, text := range files {
		path, text := filepath.Join(home, name), strings.ReplaceAll(text, "~", home)
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		if target, isLink := strings.CutPrefix(text, "-> "); isLink {
			must(t, os.Symlink(target, path))
		} else {
			must(t, os.WriteFile(path, []byte(text), 0o700))
		}
	}
	project := filepath.Join(home, ".config/writ")
	return Config{
		Home: home, Dir: home + "/work", Store: project + "/state/homes/a", Projects: []string{project},
		Hidden: []string{project + "/writ.yaml", project + "/state", home + "/keys/token"},
	}
}

// inHome returns the mounts below the home, as "PATH ACCESS".
func inHome(t *testing.T, c Config) (all []string) {
	l, err := newLayout(c)
	must(t, err)
	must(t, l.cover())
	t.Cleanup(l.placeholders.release)
	for _, m := range l.mounts() {
		if isBelow(m.target, c.Home) {
			all = append(all, rebase(m.target, c.Home, ".")+[]string{" ro", " rw", " hidden"}[m.access])
		}
	}
	return all
}

func TestWhatMustNotBeShownIsRefused(t *testing.T) {
	c := newHome(t, map[string]string{"keys/token": "", "work/out": "-> ~/other", "other/x": "", "alias": "-> .config"})
	c.Protected = []string{c.Home + "/other"}
	for _, each := range []struct{ dir, read, write, want string }{
		{dir: "~", want: "is your home"},
		{dir: "/", want: "holds your home"},
		{dir: "~/alias", want: "holds Writ's project"},
		{dir: "~/.config/writ/state/homes", want: "is in Writ's"},
		{read: "~", want: "is your home"},
		{read: "~/.config/writ", want: "holds Writ's project"},
		{read: "~/keys", want: "holds Writ's"},
		{read: "/proc/self", want: "processes"},
		{read: "~/absent", want: "cannot be opened"},
		{read: "~/work/out/x", want: "through a link"},
		{write: "~/.config", want: "holds Writ's project"},
		{write: "~/other/x", want: "is protected"},
	} {
		c, paths := c, func(path string) []string { return strings.Fields(strings.Replace(path, "~", c.Home, 1)) }
		c.Dir, c.Read, c.Write = append(paths(each.dir), c.Dir)[0], paths(each.read), paths(each.write)
		if _, err := newLayout(c); err == nil || !strings.Contains(err.Error(), each.want) {
			t.Errorf("%+v: %v", each, err)
		}
	}
}

func TestEachFolderAboveAProtectedPathIsAMountPoint(t *testing.T) {
	c := newHome(t, map[string]string{
		"work/.git/config": "[core]\n\thooksPath = \"tools/hooks\" # ours", "work/tools/hooks/pre-push": "-> ../push.sh",
		"work/tools/push.sh": "", "work/.git/modules/a/b/config": "[core]\nworktree = ../../../../b", "work/b/.git": "",
	})
	c.Read = []string{c.Home + "/.config"}
	got := inHome(t, c)
	for _, want := range []string{
		".config ro", ".config/writ hidden", "work/.git rw", "work/.git/commondir ro", "work/.git/hooks ro",
		"work/.git/modules ro", "work/.git/modules/a/b rw", "work/.git/modules/a/b/writ-protected ro", "work/b rw",
		"work/b/.git ro", "work/tools rw", "work/tools/hooks ro", "work/tools/push.sh ro",
	} {
		if !slices.Contains(got, want) {
			t.Errorf("%q is not among %q", want, got)
		}
	}
}

func TestToolchainsAreShownInPartsAndNeverThroughTheAgentsLinks(t *testing.T) {
	c := newHome(t, map[string]string{
		"sdk/bin/go": "", "sdk/pkg/tool/x": "", "sdk/src/x": "", "go/bin/lint": "", "go/src/x": "",
		"tools/bin/app": "-> ~/venvs/app/bin/app", "venvs/app/bin/app": "", "venvs/app/lib/x": "", "venvs/app/pip.conf": "",
		"tools/bin/linked": "-> ~/work/linked", "work/linked": "-> ~/private/bin/x", "private/bin/x": "",
		"work/bin": "-> ~/private/bin",
	})
	const path = "PATH=~/sdk/bin:~/go/bin:~/tools/bin:~/work/bin:~:~/.config/writ:."
	c.Environ = []string{strings.ReplaceAll(path, "~", c.Home)}
	got := slices.DeleteFunc(inHome(t, c), func(m string) bool { return strings.HasSuffix(m, " rw") })
	want := []string{
		"go/bin ro", "sdk/bin ro", "sdk/pkg ro", "sdk/src ro", "tools/bin ro", "venvs/app/bin ro", "venvs/app/lib ro",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestBubblewrapIsNeverTheAgentsOwn(t *testing.T) {
	c := newHome(t, map[string]string{"work/bin/bwrap": ""})
	c.Command, c.Environ = []string{"true"}, []string{"PATH=" + c.Dir + "/bin"}
	_, err := Start(c)
	if e, ok := errors.AsType[*UnavailableError](err); !ok || !strings.Contains(e.Advice, "install bubblewrap") {
		t.Errorf("got %v", err)
	}
}

func TestAPlaceholderGoesWithItsLastUserUnlessItWasEdited(t *testing.T) {
	shared, edited := filepath.Join(t.TempDir(), "shared"), filepath.Join(t.TempDir(), "edited")
	var first, second placeholders
	must(t, errors.Join(first.ensure(shared, sameDir), second.ensure(shared, sameDir), second.ensure(edited, emptyFile)))
	must(t, os.WriteFile(edited, []byte("mine"), 0o600))
	if first.release(); !exists(shared) {
		t.Error("it went while another sandbox relied on it")
	}
	if second.release(); exists(shared) || !exists(edited) {
		t.Error("the wrong one is left")
	}
}

func TestChangesListWhatRunsByItself(t *testing.T) {
	c := newHome(t, map[string]string{"work/Makefile": "", "work/old/tasks.json": "", "work/a/package.json": ""})
	l, err := newLayout(c)
	must(t, err)
	time.Sleep(20 * time.Millisecond)
	since := time.Now()
	time.Sleep(20 * time.Millisecond)
	t.Chdir(c.Dir)
	for _, name := range strings.Fields(`.envrc a/main.go node_modules/x/package.json bare/HEAD bare/objects/x bare/refs/x
		bare/config bare/hooks/update.sample bare/refs/heads/config bare/hooks/HEAD bare/hooks/commondir later/.git/config
		bare/refs/heads/x/.git/config`) {
		must(t, errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, nil, 0o600)))
	}
	must(t, errors.Join(os.Chtimes(".envrc", time.Time{}, time.Unix(1, 0)), os.Rename("old", ".vscode"),
		os.Symlink("a", ".husky"), syscall.Mkfifo(".gitmodules", 0o600), l.cover()))
	var got []string
	for _, change := range l.changes(since) {
		got = append(got, rebase(change.Path, c.Dir, "."))
	}
	if !slices.Equal(got, strings.Fields(`.envrc .gitmodules .husky .vscode/tasks.json bare/config bare/hooks/HEAD
		bare/hooks/commondir bare/refs/heads/x/.git/config later/.git/config`)) {
		t.Errorf("got %q", got)
	}
}

func TestASeedFollowsNoLinkOutOfTheHome(t *testing.T) {
	c := newHome(t, map[string]string{".config/writ/state/homes/a/.codex": "-> ~/work"})
	if err := Seed(c.Store, ".codex/auth.json", "x"); err == nil || exists(c.Dir+"/auth.json") {
		t.Errorf("got %v", err)
	}
}
