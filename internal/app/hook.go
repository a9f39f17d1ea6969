package app

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/writ-engine/writ/engine/policy"
	"github.com/writ-engine/writ/internal/config"
	"github.com/writ-engine/writ/internal/ingress/hook"
	"github.com/writ-engine/writ/internal/ingress/hook/resident"
)

// AuthorizeCall decides a host's call as an agent, or notes its report, in a process that lives for that alone. The
// call was read from input, with that name for the gateway.
func (p *Project) AuthorizeCall(
	ctx context.Context, call hook.Call, input []byte, gateway, agent string,
) (hook.Answer, error) {
	tier, err := p.Tier(agent)
	if err != nil {
		return hook.Answer{}, err
	}
	if call.Moment == hook.Before {
		r := resident.Request{
			Agent: agent, Tier: tier, Host: call.Host.Name, Gateway: gateway, Input: input,
			Project: call.Place.Project, Asks: call.Asks,
		}
		if answer, err := p.askResident(ctx, r); !errors.Is(err, resident.ErrAlone) {
			return answer, err
		}
	}
	l, err := p.OpenLedger(ctx)
	if err != nil {
		return hook.Answer{}, err
	}
	defer l.Close() // all that was committed is durable already
	if call.Moment != hook.Before {
		return hook.Answer{Do: hook.Proceed}, call.Note(ctx, l, agent)
	}
	w, err := p.Wire(ctx, l)
	if err != nil {
		return hook.Answer{}, err
	}
	d, err := call.Authorize(ctx, w.Config, w.Describer(), agent, tier)
	return call.Host.AnswerTo(d), err
}

// askResident reads the bundle as it is now, so that an edit counts at once. Deciding alone reports a fault.
func (p *Project) askResident(ctx context.Context, r resident.Request) (hook.Answer, error) {
	if p.hookSocket() == "" {
		return hook.Answer{}, resident.ErrAlone
	}
	conn, err := resident.Dial(ctx, p.hookSocket())
	if err != nil {
		return hook.Answer{}, err
	}
	defer conn.Close()
	key, keyErr := config.ReadText("bundle_key", p.BundleKey)
	files, _, err := p.openBundle(ctx, key, "")
	if err == nil {
		r.Bundle, err = policy.DigestOf(files)
	}
	if err != nil || keyErr != nil {
		return hook.Answer{}, resident.ErrAlone
	}
	r.Setup = p.setup()
	r.Deadline, _ = ctx.Deadline()
	return resident.Ask(conn, r)
}

func (p *Project) hookSocket() string {
	if p.StateDir() == "" {
		return ""
	}
	return filepath.Join(p.StateDir(), "hook.sock")
}

// setup has all else that a decision on a call depends on: the program, writ.yaml and the variables that beat it, and
// who looks at the file system from where.
func (p *Project) setup() (s resident.Setup) {
	var sum strings.Builder
	program, _ := os.Executable()
	addFile(&sum, program)
	home, _ := os.UserHomeDir()
	mounts, _ := os.Readlink("/proc/self/ns/mnt") // a service may have a /tmp or a /home of its own
	fmt.Fprintf(&sum, "%q %d %q", []string{p.Text, strings.TrimPrefix(p.Source, p.File), home, os.TempDir(), mounts},
		os.Getuid(), p.guardedFiles())
	s.Digest = fmt.Sprintf("%x", sha256.Sum256([]byte(sum.String())))
	words := strings.FieldsFunc(p.Text, func(r rune) bool { return strings.ContainsRune(" \t\r\n,:{}[]\"'", r) })
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); slices.Contains(words, name) {
			s.Variables = append(s.Variables, fmt.Sprintf("%x", sha256.Sum256([]byte(variable))))
		}
	}
	return s
}

// ServeHooks decides for each `writ hook` that would decide the same, until stop is called.
func (v *Live) ServeHooks() (stop func()) {
	if v.hookSocket() == "" {
		return func() {}
	}
	own := v.setup()
	stop, err := resident.Listen(v.hookSocket(), func(ctx context.Context, r resident.Request) (hook.Answer, error) {
		// A secret that only the hook has would not be masked here.
		lacks := func(variable string) bool { return !slices.Contains(own.Variables, variable) }
		if r.Setup.Digest != own.Digest || slices.ContainsFunc(r.Setup.Variables, lacks) {
			return hook.Answer{}, resident.ErrAlone
		}
		w, err := v.Wiring(ctx)
		if err != nil || v.BundleFault() != nil || w.Bundle.Digest() != r.Bundle {
			return hook.Answer{}, resident.ErrAlone
		}
		call, err := r.Call()
		if err != nil {
			return hook.Answer{}, err
		}
		d, err := call.Authorize(ctx, w.Config, w.Describer(), r.Agent, r.Tier)
		return call.Host.AnswerTo(d), err
	})
	if err != nil {
		v.Log.Info("each hook decides alone, which is slower: " + err.Error())
		return func() {}
	}
	return stop
}
