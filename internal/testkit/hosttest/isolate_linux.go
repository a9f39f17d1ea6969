package hosttest

import (
	"os"
	"os/exec"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

const insideVariable = "WRIT_TEST_ISOLATED"

// Isolated runs a top-level test again, in a network namespace that has only loopback, and reports whether this is that
// run. The test returns at once if it is not.
func Isolated(t *testing.T) bool {
	if os.Getenv(insideVariable) == t.Name() {
		socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
		enginetest.Must(t, err)
		defer unix.Close(socket)
		request, err := unix.NewIfreq("lo")
		enginetest.Must(t, err)
		request.SetUint16(unix.IFF_UP)
		enginetest.Must(t, unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request))
		return true
	}
	t.Parallel()
	//nolint:gosec // it runs itself
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.timeout=5m", "-test.run=^"+t.Name()+"$")
	cmd.Env = []string{insideVariable + "=" + t.Name(), "HOME=" + t.TempDir()}
	for _, name := range []string{"PATH", "GOCOVERDIR", installedVariable} {
		cmd.Env = append(cmd.Env, name+"="+os.Getenv(name))
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET, Pdeathsig: syscall.SIGKILL}
	if os.Geteuid() != 0 {
		cmd.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	}
	out, err := cmd.CombinedOutput()
	if t.Logf("%s", out); err != nil {
		t.Fatal(err)
	}
	return false
}
