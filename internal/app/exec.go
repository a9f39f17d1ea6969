package app

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/adapters/toolcall"
	"github.com/writ-engine/writ/internal/agent"
	"github.com/writ-engine/writ/internal/ingress/gateway"
	"github.com/writ-engine/writ/internal/ingress/hook"
	"github.com/writ-engine/writ/internal/ingress/parent"
	"github.com/writ-engine/writ/internal/ingress/proxy"
	"github.com/writ-engine/writ/internal/sandbox"
)

// SandboxPrefix begins the run of a sandbox. The working directory follows.
const SandboxPrefix = "/sandbox"

// An Exec is a command to run in a sandbox.
type Exec struct {
	Command     []string
	Agent       string // if empty, the host that the command starts, or else "default"
	Dir         string // the working directory
	Read, Write []string
	Wait        time.Duration // of a hold, for a person

	Environ []string // the user's
	Stdio   [3]*os.File

	Listen func() (Job, error) // for the console, if it is to be served
	// Held is told of each hold if there is no terminal, whose bell and title would tell of it.
	Held func(action.Decision)
}

// An execution is an Exec that has been looked up in a project.
type execution struct {
	*Live
	Exec
	tier      engine.Tier
	run       string
	userHome  string
	agentHome string
	variables []string // the credentials' placeholders, and what the hosts need
	config    string   // the project's file, as a word for a shell

	box          *sandbox.Sandbox
	tally        tally
	hostPrograms map[string][]string // at the start
}

// SandboxMain returns at once, unless this process is a sandbox's own. A program that calls [Live.Exec] must call it
// first thing.
func SandboxMain() { sandbox.Main(toolcall.Observe) }

// Exec runs a command in a sandbox whose ways out are the proxy, the hook and the gateway, all in one run. Once the
// command has started, the context is not watched: the command gets the signals. A summary may come with an error.
func (v *Live) Exec(ctx context.Context, e Exec) (*Summary, error) {
	x, err := v.newExecution(e)
	if err != nil {
		return nil, err
	}
	loaded := x.load(ctx)
	x.box, err = sandbox.Start(x.sandboxConfig())
	if err == nil {
		defer x.box.Close()
	}
	if err := cmp.Or(err, loaded()); err != nil {
		return nil, err
	}
	way, err := v.Proxy(proxy.Options{
		Agent: x.Agent, Run: x.run, Tier: x.tier, Config: x.config, Wait: x.Wait, Decided: x.decided,
	})
	if err != nil {
		return nil, err
	}
	x.hostPrograms = x.programsInSettings()
	lasting, status := context.WithoutCancel(ctx), 0
	err = v.WithServices(lasting, e.Listen, func(services context.Context) (err error) {
		defer x.serve(services, way)()
		status, err = x.box.Run(ctx, way.Certificate(), x.variables)
		return err
	})
	return x.summary(lasting, status), err
}

func (v *Live) newExecution(e Exec) (_ *execution, err error) {
	e.Agent = cmp.Or(e.Agent, hook.HostOf(e.Command).Name, "default")
	x := &execution{Live: v, Exec: e}
	var tierErr, variablesErr error
	x.tier, tierErr = v.Tier(x.Agent)
	x.variables, variablesErr = v.placeholders()
	for _, host := range hook.Hosts {
		x.variables = append(x.variables, host.Sandboxed.Variables...)
	}
	_, secretsErr := v.keyring(true)
	file, fileErr := filepath.Abs(v.File)
	x.config = "'" + strings.ReplaceAll(file, "'", `'\''`) + "'"
	return x, cmp.Or(tierErr, variablesErr, secretsErr, fileErr, x.place())
}

// load has the project load while the sandbox is built. If the same files have loaded before, they load while the
// command starts: its first request waits for that, and is denied if they now fail.
func (x *execution) load(ctx context.Context) (wait func() error) {
	files, own := bytes.NewBufferString(x.bundleFingerprint()), x.OwnFiles()
	for _, path := range slices.Sorted(maps.Keys(own)) {
		if own[path] != "state" {
			addFile(files, path)
		}
	}
	stamp := filepath.Join(filepath.Dir(x.agentHome), "loaded")
	digest := fmt.Appendf(nil, "%x", sha256.Sum256(files.Bytes()))
	loaded := make(chan error, 1)
	load := func() {
		_, err := x.Engine(ctx)
		loaded <- err
	}
	if last, _ := os.ReadFile(stamp); bytes.Equal(last, digest) && !x.bundleIsRemote() {
		return func() error { go load(); return nil }
	}
	go load()
	return func() error {
		err := <-loaded
		if err == nil {
			_ = os.WriteFile(stamp, digest, 0o600) // without it, the next run waits too
		}
		return err
	}
}

// serve answers the sandbox until stop is called, which waits for what has been begun.
func (x *execution) serve(ctx context.Context, way *proxy.Proxy) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	server := parent.Server{Hook: x.hook}
	if len(x.MCP.Servers) > 0 {
		server.Gateway = x.gateway
	}
	var servers sync.WaitGroup
	servers.Go(func() { x.announce(ctx) })
	servers.Go(func() { server.Serve(ctx, x.box.Service) })
	servers.Go(func() {
		if err := way.Serve(ctx, x.box.Proxy); err != nil && ctx.Err() == nil {
			x.Log.Error("the proxy has stopped: " + err.Error())
		}
	})
	return func() { cancel(); servers.Wait() }
}

// announce has `writ status` list the agent as running. A short command is spared the two writes.
func (x *execution) announce(ctx context.Context) {
	if agent.Sleep(ctx, time.Second); ctx.Err() == nil {
		defer x.Ledger.RunningAs(ctx, ledger.Runner{Agent: x.Agent, Tier: string(x.tier), Command: "writ exec"})()
		<-ctx.Done()
	}
}

func (x *execution) gateway(ctx context.Context, in io.Reader, out io.Writer) error {
	return gateway.Serve(ctx, gateway.Config{
		Engine: x.Engine, Ledger: x.Ledger, Servers: x.Servers(x.Ledger), Log: x.Log,
		Agent: x.Agent, Tier: x.tier, Sandbox: x.run, Decided: x.decided,
		HoldWait: x.Wait, ListWait: gateway.ListWait,
	}, in, out)
}

// The cause may name files outside, so it goes to the log.
var errUndecided = errors.New("the call could not be decided or recorded: the user can run `writ doctor`")

func (x *execution) hook(ctx context.Context, call hook.Call) (hook.Answer, error) {
	answer, err := x.authorize(ctx, call.InSandbox(x.run, x.Dir))
	if err != nil {
		x.Log.Error(fmt.Sprintf("a hook's call in the sandbox: %v", err))
		return hook.Answer{}, errUndecided
	}
	return answer, nil
}

func (x *execution) authorize(ctx context.Context, call hook.Call) (hook.Answer, error) {
	if call.Moment != hook.Before {
		return hook.Answer{Do: hook.Proceed}, call.Note(ctx, x.Ledger, x.Agent)
	}
	w, err := x.Wiring(ctx)
	if err != nil {
		return hook.Answer{}, err
	}
	// The facts are gathered inside, and of Writ's files none is there. So no answer tells of a file outside.
	call.Place.Inside = x.box.Ask
	describer := toolcall.Describer{Lookup: ToolLookup(w.Bundle), Own: map[string]string{sandbox.Program: "program"}}
	for _, name := range hostFiles(x.userHome) {
		describer.Own[name] = "host"
	}
	if w.addressBookError() != "" {
		describer.AddressBookError = "an address book cannot be read"
	}
	d, err := call.Authorize(ctx, w.Config, describer, x.Agent, x.tier)
	if err == nil {
		x.decided(d)
	}
	answer, approve := call.Host.AnswerTo(d), "writ approvals approve "+d.ID
	answer.Reason = strings.ReplaceAll(answer.Reason, approve, approve+" --config "+x.config)
	return answer, err
}

func (x *execution) decided(d action.Decision) {
	if isNew := x.tally.add(d); !isNew || d.Verdict != action.Hold || d.Outcome == action.Delegated {
		return
	}
	next := "writ approvals review --config " + x.config
	if d.Awaits() != "" {
		next = "it needs certain approvers, see writ approvals show " + d.ID + " --config " + x.config
	}
	if !x.box.Alert("Writ holds "+d.ID+": "+next) && x.Held != nil {
		x.Held(d)
	}
}
