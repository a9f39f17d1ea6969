// Package app wires an engine from a project's writ.yaml, keeps it current, and runs agents on it. A section is checked
// when it is used, so that a fault in one keeps no other from working. Start with [Load].
package app

import (
	"cmp"
	"path/filepath"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/adapters/oauth"
	"github.com/writ-engine/writ/internal/config"
)

// Operator is the agent as which a person's own commands act.
const Operator = "operator"

// A Project is a loaded writ.yaml, and what this process has wired from it.
type Project struct {
	config.Config

	Now    func() time.Time
	Dialer egress.Dialer
	Person *oauth.Person // who is there to sign in; with nobody, there is no kind oauth.login
	Log    *zap.Logger

	ReadOnly bool       // the command acts on no bundle, and so records no change of it
	Rollback bool       // the operator accepts a signed bundle that is older than the last
	Act      ledger.Act // who records a change

	inForce     inForce
	folder      bundleFolder
	toolServers toolServers
	wired       atomic.Pointer[Wiring] // the latest
}

// Options say which project to load.
type Options = config.Options

// Load reads a project's writ.yaml. It opens nothing else.
func Load(o Options) (*Project, error) {
	c, err := config.Load(o)
	if err != nil {
		return nil, err
	}
	return &Project{Config: *c, Now: time.Now, Log: zap.NewNop()}, nil
}

// SettingsPath returns the file in which a person changes the settings.
func (p *Project) SettingsPath() string {
	return filepath.Join(cmp.Or(p.Bundle, "policies"), "settings", "data.yaml")
}
