package app

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/adapters/oauth"
	"github.com/writ-engine/writ/internal/lazyregexp"
)

// fingerprint sums up the files that an agent was made from, by name, size and time, its sign-in, and the bundle in
// force. When it changes, an agent that was wired before is out of date.
func (p *Project) fingerprint(ctx context.Context, l *ledger.Ledger) string {
	var sum strings.Builder
	for _, path := range p.WiredFiles() {
		addFile(&sum, path)
	}
	if p.Mail.OAuth.IsSet() { // its file changes with each renewal
		fmt.Fprintln(&sum, oauth.ReadStatus(Mail, p.Mail.OAuth.TokenFile))
	}
	if bundle, err := p.LoadBundle(ctx, l); err == nil {
		sum.WriteString(bundle.Digest())
	}
	return sum.String()
}

func addFile(sum io.Writer, path string) {
	if info, err := os.Stat(path); err == nil && !info.IsDir() { // one that is gone changes the fingerprint too
		fmt.Fprintln(sum, path, info.Size(), info.Mode(), info.ModTime().UnixNano())
	}
}

// bundleFingerprint sums up the key, and the archive or each file of the folder.
func (p *Project) bundleFingerprint() string {
	var sum strings.Builder
	addFile(&sum, p.BundleKey)
	if p.Bundle == "" || p.bundleIsRemote() {
		return sum.String()
	}
	if beside, err := os.Stat(p.Beside("rules")); err == nil { // where a rule is most often mislaid
		fmt.Fprintln(&sum, beside.ModTime().UnixNano())
	}
	return sum.String() + p.folder.fingerprint(p.Bundle)
}

// A bundleFolder spares a process that runs for long a walk through the folder before each decision. It uses the last
// walk again only while the system vouches that nothing in it has changed.
type bundleFolder struct {
	mu      sync.Mutex
	changes *changeQueue
	last    string
	root    fs.FileInfo // as it was then, if all of it is watched
	walked  time.Time
}

// watch begins to listen for changes, until stop is called.
func (f *bundleFolder) watch() (stop func()) {
	use := func(changes *changeQueue) {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.changes.close()
		f.changes, f.root = changes, nil
	}
	use(newChangeQueue())
	return func() { use(nil) }
}

func (f *bundleFolder) fingerprint(bundle string) string {
	f.mu.Lock()
	defer f.mu.Unlock()
	now, _ := os.Stat(bundle)
	// A mount inside the folder, or a write to mapped memory, is not announced. So the walk is also repeated by the clock.
	if f.changes.quiet() && os.SameFile(now, f.root) && time.Since(f.walked) < time.Second {
		return f.last
	}
	var sum strings.Builder
	watched := true
	root, _ := filepath.EvalSymlinks(bundle) // releases behind a link may have the same sizes and times
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil: // loading the bundle reports it
			fmt.Fprintln(&sum, err)
			watched = false
		case path != root && strings.HasPrefix(entry.Name(), ".") && entry.IsDir():
			return fs.SkipDir
		case path == root || entry.IsDir() || !swapFile.MatchString(entry.Name()):
			// The watch comes before the look. A link could be led elsewhere without a change in here.
			watched = watched && entry.Type()&fs.ModeSymlink == 0 && f.changes.watch(path)
			addFile(&sum, path)
		}
		return nil
	})
	f.last, f.root, f.walked = sum.String(), nil, time.Now()
	if walked, _ := os.Stat(root); watched && os.SameFile(now, walked) {
		f.root = now
	}
	return f.last
}

// An editor rewrites its swap file as a person types.
var swapFile = lazyregexp.New(`\.sw[a-p]$|#$`)
