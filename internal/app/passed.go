package app

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
)

// A hook loads the bundle for each call. So the state folder has a note of the last bundle that passed the checks at
// load, and of the build that checked it. Those checks read nothing but the bundle's files and the program.
const passedFile = "checked"

// thisBuild names the running program, or is empty if its file cannot be found.
var thisBuild = sync.OnceValue(func() string {
	var file strings.Builder
	program, _ := os.Executable()
	if addFile(&file, program); file.Len() == 0 {
		return ""
	}
	info, _ := debug.ReadBuildInfo() // the file may be a newer one by now
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, file.String(), info)))
})

// passedBundle returns the digest in the note, unless that is another build's or not private. A damaged digest is that
// of no bundle.
func (p *Project) passedBundle() string {
	path := filepath.Join(p.StateDir(), passedFile)
	info, err := os.Lstat(path)
	if p.StateDir() == "" || thisBuild() == "" || err != nil || !info.Mode().IsRegular() ||
		info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows" {
		return ""
	}
	note, _ := os.ReadFile(path)
	if build, digest, _ := strings.Cut(string(note), " "); build == thisBuild() {
		return digest
	}
	return ""
}

// notePassed ignores errors: without the note, the next load checks again.
func (p *Project) notePassed(digest string) {
	if p.StateDir() == "" {
		return
	}
	path := filepath.Join(p.StateDir(), passedFile)
	_ = os.Remove(path) // it may be a link, or open to others
	if file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		_, _ = file.WriteString(thisBuild() + " " + digest)
		_ = file.Close()
	}
}
