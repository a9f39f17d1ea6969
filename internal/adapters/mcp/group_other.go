//go:build !unix

package mcp

import (
	"os"
	"os/exec"
)

// inherited names all that a child gets of Writ's environment.
var inherited = []string{
	"APPDATA", "COMSPEC", "HOMEDRIVE", "HOMEPATH", "LOCALAPPDATA", "PATH", "PATHEXT", "PROCESSOR_ARCHITECTURE",
	"PROGRAMFILES", "SYSTEMDRIVE", "SYSTEMROOT", "TEMP", "USERNAME", "USERPROFILE",
}

// A group is only the child here. What it has started is told by the end of its input.
type group struct{ child *os.Process }

func startGroup(cmd *exec.Cmd) (*group, error) {
	err := cmd.Start()
	return &group{cmd.Process}, err
}

func (g *group) terminate() { g.kill() }

func (g *group) kill() { _ = g.child.Kill() } // it may have ended already
