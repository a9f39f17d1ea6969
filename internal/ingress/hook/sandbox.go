package hook

import (
	"path/filepath"
	"slices"
	"strings"
)

// Sandboxed says what a host needs under `writ exec`, where it has a new home and cannot write its settings.
type Sandboxed struct {
	Commands []string // that start it: its program, and its package
	// Rewrites has those of its settings that it cannot run without writing. They stay writable.
	Rewrites  []string
	Seeds     []Seed
	Variables []string // each as NAME=value
}

// A Seed is a file that a new home starts with.
type Seed struct {
	Name string // below the home
	Text string // $DIR is the working directory, $KEY a credential's placeholder and $END its last 20 bytes, all quoted
	Key  string // a variable without which there is no such file
}

// HostOf returns the host that a command starts, or the zero Host. It looks past env and npx.
func HostOf(command []string) Host {
	for _, word := range command {
		name := filepath.Base(word)
		if name == "env" || name == "npx" || strings.HasPrefix(word, "-") || strings.Contains(word, "=") {
			continue
		}
		if at := strings.LastIndex(word, "@"); at > 0 {
			word = word[:at] // a package's version
		}
		for _, h := range Hosts {
			if slices.Contains(h.Sandboxed.Commands, name) || slices.Contains(h.Sandboxed.Commands, word) {
				return h
			}
		}
		break
	}
	return Host{}
}

// InSandbox puts a call in the run of a sandbox that works on a folder, whatever the host has said of either.
func (call Call) InSandbox(run, project string) Call {
	call.sandbox, call.Place.Project, call.Place.Sandboxed = run, project, true
	return call
}
