package main

import (
	"cmp"
	"context"
	"net"
	"os"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/app"
	"github.com/writ-engine/writ/internal/config"
	"github.com/writ-engine/writ/internal/ingress/api"
	"github.com/writ-engine/writ/internal/ingress/server"
	"github.com/writ-engine/writ/internal/operator/console"
)

const linkLife = time.Hour

func (c *cli) serveCommand() *cobra.Command {
	cmd := command("serve", nil)
	flags := listenFlags(cmd, "the `address` to listen on (default "+config.DefaultListen+")")
	cmd.RunE = c.withLedger(func(ctx context.Context, o opened) error {
		live := &app.Live{Project: o.Project, Ledger: o.ledger}
		if _, err := live.Engine(ctx); err != nil {
			return err
		}
		stopHooks := func() {}
		defer func() { stopHooks() }()
		listen := func() (app.Job, error) {
			serve, err := c.listen(ctx, live, *flags)
			if err == nil { // a second server that finds its port taken leaves the first one's socket alone
				stopHooks = live.ServeHooks()
			}
			return serve, err
		}
		return live.WithServices(ctx, listen, func(ctx context.Context) error {
			<-ctx.Done()
			return nil
		})
	})
	return cmd
}

func listenFlags(cmd *cobra.Command, listen string) *server.Config {
	var f server.Config
	cmd.Flags().StringVar(&f.Listen, "listen", "", listen)
	cmd.Flags().StringVar(&f.URL, "url", "", "the `URL` at which browsers reach it, if that is not where it listens")
	cmd.Flags().StringVar(&f.CertFile, "tls-cert", "", "serve TLS with the certificate in this PEM `file`")
	cmd.Flags().StringVar(&f.KeyFile, "tls-key", "", "the certificate's key, a PEM `file`")
	cmd.Flags().BoolVar(&f.BehindProxy, "behind-proxy", false, "listen off loopback without TLS, for a proxy that does it")
	return &f
}

// listen binds, prints a link that signs in, and returns the function that serves.
func (c *cli) listen(ctx context.Context, live *app.Live, f server.Config) (app.Job, error) {
	k := &live.Console
	k.Listen, k.URL = cmp.Or(f.Listen, k.Listen, config.DefaultListen), cmp.Or(f.URL, k.URL)
	k.CertFile, k.KeyFile = cmp.Or(f.CertFile, k.CertFile), cmp.Or(f.KeyFile, k.KeyFile)
	if _, err := live.Identity(); live.HasOIDC() && err != nil {
		return nil, err
	}
	quiet, _ := zap.NewStdLogAt(c.log, zap.DebugLevel) // it tells of strangers' failed handshakes; the level is valid
	s, err := server.Listen(server.Config{
		Listen: k.Listen, URL: k.URL, CertFile: k.CertFile, KeyFile: k.KeyFile, Log: quiet,
		BehindProxy: f.BehindProxy || k.BehindProxy,
	})
	if err != nil {
		return nil, err
	}
	host, _, _ := net.SplitHostPort(k.Listen)
	k.Listen = net.JoinHostPort(host, strconv.Itoa(s.Port()))
	var link string
	if !printsToJournal() { // whoever reads the journal could become an operator
		link, err = signInLink(ctx, live.ConsoleURL(), live.Ledger, ledger.Act{By: userName()}, userName())
	}
	if err != nil {
		_ = s.Close() // it has served nobody
		return nil, err
	}
	stopServing := live.Serving(ctx)
	c.log.Info("listening on " + k.Listen)
	if s.BehindProxy && k.URL == "" {
		c.log.Warn("without --url, requests under the proxy's name are refused")
	}
	if live.HasOIDC() {
		c.log.Info("people sign in through " + k.OIDC.Issuer + " at " + live.ConsoleURL())
	}
	c.print(struct {
		URL    string `json:"url"`
		SignIn string `json:"sign_in"`
	}{live.ConsoleURL(), link}, "Sign in: %s", cmp.Or(link, "run `writ token link`"))
	pages := console.New(console.Config{Live: live, Secure: s.Secure(), Log: c.log})
	return func(ctx context.Context) error {
		defer stopServing()
		return s.Serve(ctx, api.Mount(ctx, api.Config{Live: live, Exposed: s.Exposed(), Log: c.log}, pages))
	}, nil
}

func printsToJournal() bool {
	info, err := os.Stdout.Stat()
	return err == nil && info.Mode()&os.ModeSocket != 0 && os.Getenv("JOURNAL_STREAM") != ""
}

func signInLink(ctx context.Context, url string, l *ledger.Ledger, by ledger.Act, name string) (string, error) {
	if _, err := server.ParseURL(url); err != nil {
		return "", err
	}
	_, secret, err := l.Issue(ctx, ledger.Token{Kind: ledger.TokenLink, Name: name}, linkLife, by)
	return url + console.SignInPath + secret, err
}
