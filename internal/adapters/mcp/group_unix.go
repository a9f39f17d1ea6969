//go:build unix

package mcp

import (
	"os"
	"os/exec"
	"sync"
	"syscall"
)

// inherited names all that a child gets of Writ's environment.
var inherited = []string{"HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER"}

// A group is the process group of a child and of what it starts, as npx and uvx do.
//
// Its leader is a shell that waits on a pipe from Writ, and kills the group when that closes. So the group ends even if
// Writ is killed. Where there is no shell the child leads, and is then told only by the end of its input.
type group struct {
	id       int
	child    *os.Process
	watchdog *exec.Cmd

	mu     sync.Mutex
	killed bool // its id may now be another's
}

func startGroup(cmd *exec.Cmd) (*group, error) {
	g := new(group)
	watchdog := exec.Command("/bin/sh", "-c", `trap '' HUP INT TERM; read -r _; kill -s KILL 0`)
	watchdog.Env, watchdog.SysProcAttr = []string{}, &syscall.SysProcAttr{Setpgid: true}
	if _, err := watchdog.StdinPipe(); err == nil && watchdog.Start() == nil { // it holds the pipe until its Wait
		g.id, g.watchdog = watchdog.Process.Pid, watchdog
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.id}
	if err := cmd.Start(); err != nil {
		g.kill()
		return nil, err
	}
	g.child = cmd.Process
	if g.id == 0 {
		g.id = cmd.Process.Pid
	}
	return g, nil
}

func (g *group) terminate() { g.signal(syscall.SIGTERM) }

func (g *group) kill() { g.signal(syscall.SIGKILL) }

// signal drops its errors, which say only that a process has ended.
func (g *group) signal(s syscall.Signal) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.killed || g.id == 0 {
		return
	}
	_ = syscall.Kill(-g.id, s)
	g.killed = s == syscall.SIGKILL
	if !g.killed {
		return
	}
	if g.child != nil { // it may have left the group
		_ = g.child.Kill()
	}
	if g.watchdog != nil {
		_ = g.watchdog.Wait()
	}
}
