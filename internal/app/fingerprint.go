package app

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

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
	root, _ := filepath.EvalSymlinks(p.Bundle) // releases behind a link may have the same sizes and times
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil: // loading the bundle reports it
			fmt.Fprintln(&sum, err)
		case path == root:
			addFile(&sum, path)
		case strings.HasPrefix(entry.Name(), ".") && entry.IsDir():
			return fs.SkipDir
		case !swapFile.MatchString(entry.Name()):
			addFile(&sum, path)
		}
		return nil
	})
	return sum.String()
}

// An editor rewrites its swap file as a person types.
var swapFile = lazyregexp.New(`\.sw[a-p]$|#$`)
