package app

import (
	"context"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/policy"
	"github.com/writ-engine/writ/internal/config"
	"github.com/writ-engine/writ/policies"
)

// maskNote takes the credentials out of a text that a person typed, as this process's engine would.
func (p *Project) maskNote(ctx context.Context, note string) string {
	w := p.wired.Load()
	if w == nil {
		w = p.wireForMasking(ctx)
	}
	return engine.MaskText(ctx, w.Bundle, w.Keyring, note)
}

// wireForMasking serves a command that has no engine. A stop is one, so it needs neither the ledger nor the network. It
// makes do with the built-in bundle, and with the secrets that can be read.
func (p *Project) wireForMasking(ctx context.Context) *Wiring {
	var bundle *policy.Bundle
	if !p.bundleIsRemote() {
		bundle, _, _ = p.readBundle(ctx, "")
	}
	if bundle == nil {
		bundle, _ = policy.Load(context.WithoutCancel(ctx), policies.FS()) // it always loads
	}
	keyring, err := p.keyring(false)
	if err != nil {
		keyring = new(egress.Keyring)
		for _, c := range p.Credentials {
			secret, _ := config.ReadSecret("secret", c.SecretEnv, c.SecretFile)
			keyring.Hold(c.Origin+c.Header, secret)
		}
	}
	// A project of its own, so that this one's MCP servers are not left without their ledger.
	scratch := &Project{Now: p.Now, Log: p.Log, Config: p.Config}
	return scratch.wire(bundle, &egress.Client{Keyring: keyring}, nil)
}
