package app

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/adapters/oauth"
)

// Stamp sums up the files that an agent was made from, by name, size and time, how its sign-in stands, and the bundle
// in force. When it changes, an agent that was wired before is out of date.
func (p *Project) Stamp(ctx context.Context, l *ledger.Ledger) string {
	var stamp strings.Builder
	for _, path := range p.WiredFiles() {
		stampFile(&stamp, path)
	}
	if p.Mail.OAuth.IsSet() { // its file changes with each renewal
		fmt.Fprintln(&stamp, oauth.ReadStatus(Mail, p.Mail.OAuth.TokenFile))
	}
	if bundle, err := p.LoadBundle(ctx, l); err == nil {
		stamp.WriteString(bundle.Digest())
	}
	return stamp.String()
}

func stampFile(stamp io.Writer, path string) {
	if info, err := os.Stat(path); err == nil && !info.IsDir() { // one that is gone changes the stamp too
		fmt.Fprintln(stamp, path, info.Size(), info.Mode(), info.ModTime().UnixNano())
	}
}

// bundleStamp sums up the key, and the archive or each file of the folder.
func (p *Project) bundleStamp() string {
	var stamp strings.Builder
	if stampFile(&stamp, p.BundleKey); p.Bundle == "" || p.bundleIsRemote() {
		return stamp.String()
	}
	if beside, err := os.Stat(p.Beside("rules")); err == nil { // where a rule is most often mislaid
		fmt.Fprintln(&stamp, beside.ModTime().UnixNano())
	}
	root, _ := filepath.EvalSymlinks(p.Bundle) // releases behind a link may have the same sizes and times
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil: // loading the bundle reports it
			fmt.Fprintln(&stamp, err)
		case path == root:
			stampFile(&stamp, path)
		case strings.HasPrefix(entry.Name(), ".") && entry.IsDir():
			return fs.SkipDir
		case !swapFile.MatchString(entry.Name()):
			stampFile(&stamp, path)
		}
		return nil
	})
	return stamp.String()
}

// An editor rewrites its swap file as a person types.
var swapFile = regexp.MustCompile(`\.sw[a-p]$|#$`)
