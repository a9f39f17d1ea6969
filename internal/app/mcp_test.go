package app

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/writ-engine/writ/internal/config"
)

func TestAServersCommandMayLieInTheHomeFolder(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	c, err := (&serverReader{Project: new(Project)}).server(config.MCPServer{Name: "a", Command: "~/bin/a"})
	if err != nil || c.Command != filepath.Join(os.Getenv("HOME"), "bin", "a") {
		t.Errorf("got %q, %v", c.Command, err)
	}
}
