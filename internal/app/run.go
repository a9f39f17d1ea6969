package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/agent"
	"github.com/writ-engine/writ/internal/kinds"
)

// A Runner is a wired agent.
type Runner interface {
	Once(context.Context) error
	Run(context.Context) error
	Finish(context.Context) error // goes on with the work that was held, and takes in nothing new
}

// A Session is one `writ run` of an agent.
type Session struct {
	Live
	Name      string
	Once, Dry bool

	// NewRunner wires the agent, and does so anew whenever its files change. It must call [Session.Attach].
	NewRunner  func(context.Context) (Runner, error)
	AfterRound func(context.Context, Runner) error // optional; it follows a single round that went well
	Reloaded   bool                                // the next runner takes over from one that ran

	interrupt func(context.Context) error
}

// agentEnv wires what any agent gets, unless check finds a fault in what this one needs. In a dry run, the kinds that
// would change something outside are decided and then not carried out.
func (p *Project) agentEnv(
	ctx context.Context, l *ledger.Ledger, name string, dry bool, check func(*Wiring) error, own ...engine.Kind,
) (agent.Env, error) {
	tier, err := p.Tier(name)
	if err != nil {
		return agent.Env{}, err
	}
	w, err := p.Wire(ctx, l)
	if err != nil {
		return agent.Env{}, err
	}
	w.Kinds = append(w.Kinds, own...)
	for i, k := range w.Kinds {
		if dry {
			w.Kinds[i].Adapter = dryAdapter{k.Adapter}
		}
	}
	e, err := engine.New(w.Config)
	if err := cmp.Or(check(w), err); err != nil {
		return agent.Env{}, err
	}
	return agent.Env{Agent: e.Agent(name, tier), State: e.State(name), Now: p.Now}, nil
}

type dryAdapter struct{ engine.Adapter }

func (a dryAdapter) Execute(ctx context.Context, p engine.Permit) (engine.Result, error) {
	if p.Writes() || kinds.Find(p.Kind()).SkippedInDryRun {
		return engine.Result{}, nil
	}
	return a.Adapter.Execute(ctx, p)
}

// Attach lets the session interrupt an agent, and warns of what the agent lacks for the tier that it asks for.
func (s *Session) Attach(ctx context.Context, env *agent.Env) {
	env.Interrupt = s.interrupt
	if status, err := env.Agent.Status(ctx); err != nil {
		s.Log.Warn("the bundle does not say which tier the agent has", zap.Error(err))
	} else if status.Tier != status.Asked {
		s.Log.Warn(fmt.Sprintf("%s asks for the tier %s but acts at %s; for %s it still needs: %s",
			status.Agent, status.Asked, status.Tier, status.Next, strings.Join(status.Missing, ", ")))
	}
}

var errOutdated = errors.New("the bundle, an address book, a prompt or the sign-in changed")

// Run takes no step under rules that the operator has since changed, unless the new ones do not load. It waits while
// another of the agent's files is faulty.
func (s *Session) Run(ctx context.Context) error {
	tier, err := s.Tier(s.Name)
	if err != nil {
		return err
	}
	var logged string
	for ; ctx.Err() == nil; s.Reloaded = true {
		wired := s.fingerprint(ctx, s.Ledger)
		s.interrupt = func(context.Context) error {
			if s.fingerprint(ctx, s.Ledger) != wired {
				return errOutdated
			}
			return nil
		}
		a, err := s.NewRunner(ctx)
		if err != nil && (!s.Reloaded || s.Once) {
			return err
		} else if err != nil {
			if err.Error() != logged {
				logged = err.Error()
				s.Log.Error(s.Name + " waits until this is fixed: " + logged)
			}
			// Not every fix changes the fingerprint.
			for i := 0; i < 60 && ctx.Err() == nil && s.interrupt(ctx) == nil; i++ {
				agent.Sleep(ctx, time.Second)
			}
			continue
		}
		stopped := s.Ledger.RunningAs(ctx, ledger.Runner{Agent: s.Name, Tier: string(tier), Command: "writ run " + s.Name})
		logged = ""
		if !s.Once {
			err = a.Run(ctx)
		} else if err = a.Once(ctx); err == nil && s.AfterRound != nil {
			err = s.AfterRound(ctx, a)
		}
		stopped()
		if !errors.Is(err, errOutdated) {
			return err
		}
		s.Log.Info(errOutdated.Error() + ": loading it")
	}
	return nil
}

var (
	errStopped      = errors.New("the dry run ends, since all agents are stopped: run `writ resume`")
	errAgentStopped = errors.New("the dry run ends, since this agent is stopped: run `writ resume --agent` with its name")
)

// DryRun does one round on a copy of the ledger, so that it meets the real limits, threads and tiers and leaves them as
// they are. Only stops are read from the real one.
func (s *Session) DryRun(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "writ-dry-run-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	original, scratch := s.Ledger, filepath.Join(dir, "writ.db")
	if err := original.Copy(ctx, scratch); err != nil {
		return fmt.Errorf("copy the ledger: %w", err)
	}
	s.interrupt = func(ctx context.Context) error {
		if stopped, err := original.Stopped(ctx); stopped {
			return errStopped
		} else if err != nil {
			return err
		}
		if stopped, err := original.StoppedFor(ctx, s.Name); !stopped {
			return err
		}
		return errAgentStopped
	}
	s.Project.Ledger = scratch
	if s.Ledger, err = s.OpenLedger(ctx); err != nil {
		return err
	}
	defer s.Ledger.Close()
	a, err := s.NewRunner(ctx)
	if err != nil {
		return err
	}
	s.Log.Info("dry run: nothing is sent, filed or stored")
	err = a.Once(ctx)
	for _, stop := range []error{errStopped, errAgentStopped} {
		if errors.Is(err, stop) {
			s.Log.Warn(stop.Error())
			return nil
		}
	}
	return err
}
