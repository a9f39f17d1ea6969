// Command writ runs agents that can only propose. Rego decides, and adapters carry out what is allowed.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/writ-engine/writ/internal/app"
)

// An exitStatus ends a command that has already said all there is to say.
type exitStatus int

const (
	exitFailed exitStatus = 1
	exitDenied exitStatus = 2
	exitHeld   exitStatus = 3

	exitNotStarted exitStatus = 125 // of `writ exec`, whose other statuses are its command's
)

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func main() {
	app.SandboxMain()
	os.Exit(run())
}

func run() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	c := newCLI()
	cmd, err := c.root().ExecuteContextC(ctx)
	var status exitStatus
	if err = errors.Join(err, c.out.err); err != nil && (!errors.As(err, &status) || c.out.err != nil) {
		c.errs.printf("writ: %v\n", err)
		status = exitFailed
		// A host runs the call on any other status. A faulty flag may have hidden the command from the parser.
		if cmd.Name() == hookName || !cmd.HasParent() && slices.Contains(os.Args, hookName) {
			status = exitDenied
		} else if cmd.Name() == execName || !cmd.HasParent() && slices.Contains(os.Args, execName) {
			status = exitNotStarted
		}
	}
	return int(status)
}
