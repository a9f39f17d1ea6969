package doctor

import (
	"errors"
	"os"
	"slices"

	"github.com/writ-engine/writ/internal/app"
	"github.com/writ-engine/writ/internal/ingress/hook"
	"github.com/writ-engine/writ/internal/sandbox"
)

// checkSandbox builds one, if the project is for a host. Its lack is no failure, since hooks work without it.
func checkSandbox(p *app.Project, report func(Finding)) {
	if !slices.ContainsFunc(p.AgentNames(), hook.IsHost) {
		return
	}
	f := Finding{Check: "sandbox", Status: OK, Message: "`writ exec` can build one"}
	if e, failed := errors.AsType[*sandbox.UnavailableError](sandbox.Check(os.Environ())); failed {
		f.Status, f.Message, f.Advice = Off, "`writ exec` runs nothing: "+e.Cause, []string{e.Advice}
	}
	report(f)
	if err := p.CheckSandboxSecrets(); err != nil {
		report(Finding{Check: "sandbox's keys", Status: Warn, Message: "`writ exec` would not start: " + err.Error()})
	}
}
