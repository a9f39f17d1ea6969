package speed

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"
	"time"
)

// release is the commit to which the targets are ratios.
const release = "fa700be"

//go:embed workload_test.go
var workloadSource string

// builds makes the programs that are compared, each when it is first needed.
type builds struct{ dir string }

// ours returns the program writ of this source.
func (with *builds) ours(b *testing.B) string {
	program := filepath.Join(with.dir, "writ")
	if _, err := os.Stat(program); err != nil {
		goBuild(b, ".", "build", "-o", program, "github.com/writ-engine/writ/cmd/writ")
	}
	return program
}

// released returns the release's writ, and its test binary with [BenchmarkWorker]. They stay in the user's cache.
func (with *builds) released(b *testing.B) (writ, worker string) {
	if testing.Short() {
		self, err := os.Executable()
		must(b, err)
		return with.ours(b), self
	}
	cache, err := os.UserCacheDir()
	must(b, err)
	digest := sha256.Sum256([]byte(runtime.Version() + workloadSource))
	dir := filepath.Join(cache, "writ-speed", fmt.Sprintf("%s-%x", release, digest[:6]))
	if _, err := os.Stat(dir); err != nil {
		must(b, os.MkdirAll(filepath.Dir(dir), 0o700))
		draft, err := os.MkdirTemp(filepath.Dir(dir), "draft")
		must(b, err)
		defer os.RemoveAll(draft)
		source := releaseSource(b)
		goBuild(b, source, "build", "-o", filepath.Join(draft, "writ"), "./cmd/writ")
		goBuild(b, source, "test", "-c", "-vet=off", "-o", filepath.Join(draft, "worker"), "./engine/workload")
		if err := os.Rename(draft, dir); !errors.Is(err, os.ErrExist) { // another run may have been quicker
			must(b, err)
		}
	}
	return filepath.Join(dir, "writ"), filepath.Join(dir, "worker")
}

// releaseSource returns a folder with the release's files, and the workloads added.
func releaseSource(b *testing.B) string {
	git := exec.CommandContext(b.Context(), "git", "-C", "../../..", "archive", release)
	git.Stderr = b.Output()
	archive, err := git.Output()
	if err != nil {
		b.Fatalf("git archive %s: %v: the targets are ratios to that commit, so run this in a clone with the whole "+
			"history (`git fetch --unshallow`), or with -short", release, err)
	}
	files := fstest.MapFS{"engine/workload/workload_test.go": {
		Data: []byte(strings.Replace(workloadSource, "internal/testkit/enginetest", "internal/enginetest", 1)),
	}}
	for entries := tar.NewReader(bytes.NewReader(archive)); ; {
		h, err := entries.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		must(b, err)
		if h.Typeflag == tar.TypeReg {
			data, err := io.ReadAll(entries)
			must(b, err)
			files[h.Name] = &fstest.MapFile{Data: data}
		}
	}
	dir := b.TempDir()
	must(b, os.CopyFS(dir, files))
	return dir
}

func goBuild(b *testing.B, dir, verb string, args ...string) {
	cmd := exec.CommandContext(b.Context(), "go", append([]string{verb, "-buildvcs=false"}, args...)...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%s: %v: %s", cmd, err, out)
	}
}

// worker starts a process of the release that takes turns at a workload, and is idle between them.
func (with *builds) worker(b *testing.B, workload string, flags ...string) side {
	_, program := with.released(b)
	cmd := exec.Command(program, append(flags, "-workload", workload, fmt.Sprint("-test.short=", testing.Short()),
		"-test.run=^$", "-test.bench=Worker", "-test.benchtime=1x")...)
	times, theirs, err := os.Pipe()
	must(b, err)
	defer theirs.Close()
	var said bytes.Buffer
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = &said, &said, []*os.File{theirs}
	turns, err := cmd.StdinPipe()
	must(b, errors.Join(err, cmd.Start()))
	b.Cleanup(func() {
		if err := errors.Join(turns.Close(), cmd.Wait(), times.Close()); err != nil {
			b.Errorf("the worker of %s: %v: %s", release, err, &said)
		}
	})
	return func() (took time.Duration) {
		_, err := turns.Write([]byte{0})
		must(b, err)
		_, err = fmt.Fscanln(times, &took)
		must(b, err)
		return took
	}
}
