package app

import (
	"cmp"
	"context"
	"net"
	"slices"
	"strings"

	"github.com/writ-engine/writ/engine/ledger"
)

// DefaultListen is where the console listens unless it is told otherwise.
const DefaultListen = "127.0.0.1:8377"

type consoleSection struct {
	Listen      string
	URL         string // at which a browser reaches it, if that is not where it listens
	CertFile    string `mapstructure:"cert_file"`
	KeyFile     string `mapstructure:"key_file"`
	BehindProxy bool   `mapstructure:"behind_proxy"`
}

// ConsoleURL is the start of every link to the console, without a slash at its end.
func (p *Project) ConsoleURL() string {
	c, scheme := p.Console, "http://"
	if c.CertFile != "" {
		scheme = "https://"
	}
	address := cmp.Or(c.Listen, DefaultListen)
	if host, port, err := net.SplitHostPort(address); err == nil && (host == "" || net.ParseIP(host).IsUnspecified()) {
		address = "localhost:" + port
	}
	return strings.TrimRight(cmp.Or(c.URL, scheme+address), "/")
}

// Serving records that this process serves the console, so that links made by others lead to it, until stop is called.
func (v *Live) Serving(ctx context.Context) (stop func()) {
	return v.Ledger.RunningAs(ctx, ledger.Runner{Command: serveCommand + v.ConsoleURL()})
}

const serveCommand = "writ serve --url "

// LinkURL is [Project.ConsoleURL], unless the console is being served, and only at other addresses. Flags can do that.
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
