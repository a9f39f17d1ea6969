package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/app"
	"github.com/writ-engine/writ/internal/ingress/gateway"
	"github.com/writ-engine/writ/internal/ingress/hook"
	"github.com/writ-engine/writ/internal/ingress/parent"
	"github.com/writ-engine/writ/internal/ingress/server"
	"github.com/writ-engine/writ/internal/sandbox"
)

const execName = "exec"

func (c *cli) execCommand() *cobra.Command {
	cmd := command(execName, nil)
	cmd.Args = cobra.MinimumNArgs(1)
	e := app.Exec{Environ: os.Environ(), Stdio: [3]*os.File{os.Stdin, os.Stdout, os.Stderr}}
	flags := cmd.Flags()
	flags.SetInterspersed(false) // the command's flags are its own, also without --
	flags.StringVar(&e.Agent, "agent", "", "the agent's `name` in the settings (default the host's, or \"default\")")
	flags.DurationVar(&e.Wait, "wait", gateway.HoldWait, "how long a held request or call waits for a person")
	flags.StringArrayVar(&e.Read, "read", nil, "also show this `path`, read-only")
	flags.StringArrayVar(&e.Write, "write", nil, "also show this `path`, writable")
	serve := flags.Bool("serve", false, "serve the console and the HTTP API too, as \"writ serve\" does")
	address := listenFlags(cmd, "serve them on this `address`")
	run := c.withLedger(func(ctx context.Context, o opened) error {
		live := &app.Live{Project: o.Project, Ledger: o.ledger}
		if *serve || *address != (server.Config{}) {
			e.Listen = func() (app.Job, error) { return c.listen(context.WithoutCancel(ctx), live, *address) }
		}
		return c.exec(ctx, live, e)
	})
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if runtime.GOOS != "linux" { // before the user is sent to make a project
			return sandbox.Check(nil)
		} else if e.Wait < 0 {
			return misuse(cmd, errors.New("--wait cannot be negative"))
		}
		e.Command = args
		if e.Dir, err = os.Getwd(); err != nil {
			return fmt.Errorf("the working directory: %w", err)
		} else if err := errors.Join(checkProposer(e.Agent), c.useCodingProject()); err != nil {
			return err
		}
		return run(cmd, args)
	}
	return cmd
}

func (c *cli) exec(ctx context.Context, live *app.Live, e app.Exec) error {
	config, err := filepath.Abs(live.File)
	if err != nil {
		return err
	}
	c.out = &printer{to: os.Stderr} // standard output is the command's
	e.Held = func(d action.Decision) {
		c.errs.line("writ: held: see `writ approvals show %s --config %s`", d.ID, config)
	}
	release := func() {}
	if term.IsTerminal(int(os.Stderr.Fd())) { // and so is the screen
		release = c.errs.hold()
	}
	summary, err := live.Exec(ctx, e)
	if release(); summary == nil {
		return err
	}
	if c.json || summary.Allowed+summary.Held+summary.Denied+len(summary.Changes) > 0 {
		c.show("exec", struct {
			*app.Summary
			Config   string `json:"-"`
			Settings string `json:"-"`
		}{summary, config, live.SettingsPath()})
	}
	c.out.err = nil // the status is the command's, even if nobody reads the summary
	if err == nil && summary.Status != 0 {
		return exitStatus(summary.Status)
	}
	return err
}

// These need nothing of the project's, or ask the Writ outside.
var worksInside = []string{
	"writ", "writ help", "writ version", "writ completion", "writ hook", "writ mcp", "writ policy", "writ policy check",
	"writ policy test", "writ demo",
}

// refuseInside only explains. What keeps the agent from the operator's work is that the project is not there.
func refuseInside(cmd *cobra.Command, _ []string) error {
	if !cmd.Hidden && !slices.Contains(worksInside, cmd.CommandPath()) && sandbox.Inside() {
		return fmt.Errorf("`%s` does not work inside the sandbox: ask the user to run it outside", cmd.CommandPath())
	}
	return nil
}

// readCall reads a hook's input, and returns the way to have it decided: here, or by the Writ outside the sandbox.
func (c *cli) readCall(host hook.Host, gateway, agent string) (hook.Call, decideFunc, error) {
	var input bytes.Buffer
	call, err := host.Read(gateway, io.TeeReader(os.Stdin, &input))
	return call, func(ctx context.Context) (hook.Answer, error) {
		if !sandbox.Inside() {
			return c.authorize(ctx, call.In(os.Getenv), input.Bytes(), gateway, agent)
		} else if call.Governed {
			return call.Undecided(nil), nil
		}
		conn, err := sandbox.Dial(ctx)
		if err != nil {
			return hook.Answer{}, err
		}
		defer conn.Close()
		return parent.Hook(conn, call.In(os.Getenv), input.Bytes())
	}, err
}

type decideFunc func(context.Context) (hook.Answer, error)

// outerGateway is `writ mcp` inside a sandbox. Its flags count for nothing.
func outerGateway(ctx context.Context) error {
	conn, err := sandbox.Dial(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if err := parent.Gateway(conn, os.Stdin, os.Stdout); ctx.Err() == nil {
		return err
	}
	return nil
}
