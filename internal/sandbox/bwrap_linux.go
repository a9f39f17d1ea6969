package sandbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// In a user namespace of its own, the command could leave the mounts behind and then rename what they protect.
// There is no --die-with-parent: the first process notices that Writ has gone, and has work left to do then.
var isolation = strings.Fields(`--unshare-user --unshare-ipc --unshare-pid --unshare-net --unshare-uts
	--unshare-cgroup-try --disable-userns --cap-drop ALL --new-session --proc /proc --dev /dev`)

// The first process has these in the sandbox's namespaces, and passes none on. They let it mount on a link, put a file
// back whatever its folder's mode, and read the address of a connect.
var initCapabilities = strings.Fields(`--cap-add CAP_SYS_ADMIN --cap-add CAP_DAC_OVERRIDE --cap-add CAP_SYS_PTRACE
	--cap-add CAP_SETPCAP`)

// Check returns an [UnavailableError] if this machine cannot make a sandbox for a user with these variables.
func Check(environ []string) error {
	dir, _ := os.Getwd() // without one, it has no programs to pass over
	l := &layout{Config: Config{Environ: environ, Store: ownFolder}}
	if home := getenv(environ, "HOME"); !within(home, dir) {
		l.roots = []string{dir}
	}
	bwrap, err := l.bubblewrap()
	if err != nil {
		return err
	}
	args := slices.Clone(isolation)
	for _, path := range system {
		args = append(args, "--ro-bind-try", path, path)
	}
	args = append(args, "--ro-bind", bwrap, Program, Program, "--version") // the one program that is sure to be there
	cmd := exec.Command(bwrap, args...)                                    //nolint:gosec // it is no file of the agent's
	cmd.Env = []string{}
	if out, err := cmd.CombinedOutput(); err != nil {
		return diagnose(string(out), err)
	}
	return nil
}

func (l *layout) bubblewrap() (string, error) {
	if path := l.lookPath("bwrap"); path != "" {
		return path, nil
	}
	return "", &UnavailableError{"the sandbox needs bubblewrap, and there is no bwrap on the PATH",
		"install it, as with `sudo apt install bubblewrap` or `sudo dnf install bubblewrap`"}
}

// lookPath finds a program to run outside, and so passes over the folders that the agent can write to.
func (l *layout) lookPath(name string) string {
	for _, dir := range l.path() {
		if path := filepath.Join(dir, name); isProgram(path) && (toolchains{layout: l}).trusts(path) {
			return resolve(path)
		}
	}
	return ""
}

// diagnose turns what bubblewrap has said into the way out.
func diagnose(said string, exit error) error {
	said = strings.Join(strings.Fields(said), " ")
	if said == "" && exit != nil {
		said = exit.Error()
	}
	e := &UnavailableError{Cause: "the sandbox cannot be built (" + said + ")"}
	switch {
	case strings.Contains(said, "Unknown option") || strings.Contains(said, "setuid"):
		e.Advice = "install bubblewrap 0.8 or later, without the setuid bit"
	case strings.Contains(said, "bind mount") || strings.Contains(said, "source path") || strings.Contains(said, "execvp"):
		e.Advice = "check that you can open that path"
	case readSmall("/proc/sys/kernel/apparmor_restrict_unprivileged_userns") == "1":
		e.Advice = "AppArmor restricts user namespaces here, so give bwrap a profile, as docs/coding-agents.md shows"
	default:
		e.Advice = "allow user namespaces, as with `sudo sysctl user.max_user_namespaces=15000 " +
			"kernel.unprivileged_userns_clone=1`; for a container, see docs/coding-agents.md"
	}
	return e
}
