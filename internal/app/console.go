package app

import (
	"context"
	"slices"
	"strings"

	"github.com/writ-engine/writ/engine/ledger"
)

// Serving records that this process serves the console, so that links made by others lead to it, until stop is called.
func (v *Live) Serving(ctx context.Context) (stop func()) {
	return v.Ledger.RunningAs(ctx, ledger.Runner{Command: serveCommand + v.ConsoleURL()})
}

const serveCommand = "writ serve --url "

// LinkURL is the console's URL, unless the console is being served, and only at other addresses. Flags can do that.
func (p *Project) LinkURL(runners []ledger.Runner) string {
	var served []string
	for _, r := range runners {
		if url, serves := strings.CutPrefix(r.Command, serveCommand); serves {
			served = append(served, url)
		}
	}
	if len(served) == 0 || slices.Contains(served, p.ConsoleURL()) {
		return p.ConsoleURL()
	}
	return served[0]
}
