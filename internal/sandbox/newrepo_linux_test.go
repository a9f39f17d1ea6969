package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

func TestGitNeverFindsTheConfigurationWithoutItsRemotes(t *testing.T) {
	const remote = "[remote \"origin\"]\n\turl = https://example.com/a.git\n"
	dir := filepath.Join(t.TempDir(), ".git")
	config := filepath.Join(dir, "config")
	must(t, os.Mkdir(dir, 0o700))
	must(t, createFile(config, remote))
	var reader sync.WaitGroup
	var done atomic.Bool
	defer reader.Wait()
	defer done.Store(true)
	reader.Go(func() {
		for !done.Load() {
			if text, err := os.ReadFile(config); !strings.HasPrefix(string(text), remote) {
				t.Errorf("the configuration was %q (%v)", text, err)
				return
			}
		}
	})
	for range 300 {
		must(t, createFile(config+".lock", remote+"[core]\n\thooksPath = .husky/_\n"))
		must(t, os.Rename(config+".lock", config))
		changes := disarm(dir)
		if len(changes) != 1 || !strings.Contains(readSmall(changes[0].Path), "husky") {
			t.Fatalf("the old file was not kept: %v", changes)
		} else if !hasText(config, []byte(remote+"[core]\n")) {
			t.Fatalf("the configuration is %q", readSmall(config))
		}
	}
}

func TestAHugeFolderOfHooksIsMovedAsideUnread(t *testing.T) {
	for samples, moved := range map[int]bool{20: false, 101: true} {
		hooks := filepath.Join(t.TempDir(), ".git", "hooks")
		must(t, os.MkdirAll(hooks, 0o700))
		for i := range samples {
			must(t, createFile(filepath.Join(hooks, fmt.Sprint(i, ".sample")), ""))
		}
		if changes := disarm(filepath.Dir(hooks)); exists(hooks) == moved {
			t.Errorf("with %d samples: %v", samples, changes)
		}
	}
}
