package doctor

import (
	"context"
	"fmt"

	"github.com/writ-engine/writ/internal/operator/identity"
)

// checkIdentity tries the console's identity provider. It says nothing to a project with no provider and no people.
func (d *doctor) checkIdentity(ctx context.Context) {
	f, people := Finding{Check: "sign-in", Status: Fail}, d.wiring.Bundle.People()
	if !d.HasOIDC() {
		if people > 0 {
			f.Status, f.Message = Warn, "the settings list people, and none can sign in to approve in a role"
			f.Advice = []string{"set console.oidc in writ.yaml: see docs/approvals.md#sign-in-as-a-team"}
			d.report(f)
		}
		return
	}
	c, err := d.Identity()
	var provider *identity.Provider
	if err == nil {
		provider, err = identity.Discover(ctx, c)
	}
	if err == nil {
		err = provider.TryClient(ctx)
	}
	switch {
	case err != nil:
		f.Message, f.Advice = err.Error(), []string{"check console.oidc in writ.yaml: see docs/approvals.md"}
	case people == 0:
		f.Message = "the settings list no people, so nobody can sign in through " + c.Issuer
		f.Advice = []string{"list them under `people` in the settings: see docs/approvals.md#sign-in-as-a-team"}
	default:
		f.Status, f.Message = OK, fmt.Sprintf("%s accepts the console; people who may sign in: %d", c.Issuer, people)
		f.Advice = []string{"the provider must allow the redirect URI " + c.RedirectURL}
	}
	d.report(f)
}
