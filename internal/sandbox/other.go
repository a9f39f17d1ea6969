//go:build !linux

package sandbox

import (
	"context"
	"net"
	"runtime"
)

var errSystem = &UnavailableError{
	Cause:  "the sandbox needs Linux, and this is " + runtime.GOOS,
	Advice: "run Writ in a Linux virtual machine, such as Lima or WSL 2, or do without one: `writ hook install HOST`",
}

// A Sandbox cannot be made on this system.
type Sandbox struct{ Proxy, Service net.Listener }

// Main does nothing on this system.
func Main(func([]byte) []byte) {}

// Check refuses.
func Check([]string) error { return errSystem }

// Start refuses.
func Start(Config) (*Sandbox, error) { return nil, errSystem }

// Run refuses.
func (*Sandbox) Run(context.Context, []byte, []string) (int, error) { return 0, errSystem }

// Ask refuses.
func (*Sandbox) Ask(context.Context, []byte) ([]byte, error) { return nil, errSystem }

// Alert does nothing.
func (*Sandbox) Alert(string) bool { return false }

// Changes returns none.
func (*Sandbox) Changes() []Change { return nil }

// Close does nothing.
func (*Sandbox) Close() {}
