//go:build unix

package app

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

func TestAChangeToAWatchedBundleCountsAtOnce(t *testing.T) {
	t.Chdir(t.TempDir())
	write := func(name, text string) error {
		return errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(text), 0o600))
	}
	relink := func(link, to string) error { return errors.Join(os.Symlink(to, "draft"), os.Rename("draft", link)) }
	enginetest.Must(t, errors.Join(write("a/p/rules/x.rego", "1"), write("b/p/x.rego", "1"), write("c/p/x.rego", "12"),
		os.Link("a/p/rules/x.rego", "twin"), relink("current", "a"), relink("shared", "a")))
	var folder bundleFolder
	defer folder.watch()()
	last := folder.fingerprint("current/p")
	for _, step := range []struct {
		what   string
		change func() error
	}{
		{"an edit", func() error { return write("a/p/rules/x.rego", "12") }},
		{"an edit through a hard link", func() error { return write("twin", "123") }},
		{"another mode", func() error { return os.Chmod("twin", 0o400) }},
		{"a file in a new folder", func() error { return write("a/p/rules/more/y.rego", "1") }},
		{"an edit there", func() error { return write("a/p/rules/more/y.rego", "12") }},
		{"a move", func() error { return os.Rename("a/p/rules/more", "a/p/more") }},
		{"a removal", func() error { return os.Remove("a/p/more/y.rego") }},
		{"another release behind the link", func() error { return relink("current", "b") }},
		{"another parent", func() error { return errors.Join(os.Rename("b", "old"), os.Rename("c", "b")) }},
		{"a linked file", func() error { return os.Symlink("../../shared/p/rules/x.rego", "b/p/y.rego") }},
		{"its link led elsewhere", func() error { return relink("shared", "old") }},
	} {
		if folder.fingerprint("current/p") != last {
			t.Errorf("it changed before %s", step.what)
		}
		enginetest.Must(t, step.change())
		now := folder.fingerprint("current/p")
		if now == last {
			t.Errorf("%s was missed", step.what)
		}
		last = now
	}
}
