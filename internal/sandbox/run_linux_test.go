package sandbox

import (
	"io"
	"os"
	"os/exec"
	"testing"
	"time"
)

func TestAFirstProcessThatDoesNotEndIsKilledWithBubblewrap(t *testing.T) {
	out, in, err := os.Pipe()
	must(t, err)
	defer out.Close()
	parent := exec.CommandContext(t.Context(), "sh", "-c", "sleep 30 & echo; wait")
	parent.Stdout = in
	must(t, parent.Start())
	closeAll(in)
	must(t, out.SetReadDeadline(time.Now().Add(20*time.Second)))
	_, err = out.Read(make([]byte, 1))
	must(t, err)

	killWithChildren(parent.Process)
	if _, err := io.ReadAll(out); err != nil {
		t.Errorf("the child still has its output open: %v", err)
	}
	if err := parent.Wait(); err == nil {
		t.Error("the parent ended by itself")
	}
}
