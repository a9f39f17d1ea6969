package main

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/agent"
	"github.com/writ-engine/writ/internal/app"
	"github.com/writ-engine/writ/internal/ingress/server"
	"github.com/writ-engine/writ/internal/operator/terminal"
)

// accompany runs a job, and beside it what the operator needs: the console if there is an address to listen on,
// notices, and a watch on the bundle. When the job ends they finish what they have begun.
func (c *cli) accompany(
	ctx context.Context, live *app.Live, listen *server.Config, job func(context.Context) error,
) error {
	running, stop := context.WithCancel(ctx)
	defer stop()
	notices, err := live.Notices(func(cause string) { c.log.Warn(cause) })
	if err != nil {
		return err
	}
	unwatch, err := live.WatchBundle(ctx, live.Ledger)
	if err != nil {
		return err
	}
	defer unwatch()
	var company sync.WaitGroup
	var serveErr error
	if listen != nil {
		serve, err := c.listen(ctx, live, *listen)
		if err != nil {
			return err
		}
		company.Go(func() {
			serveErr = serve(running)
			stop()
		})
	}
	if notices != nil {
		company.Go(func() {
			notices.Run(running)
			notices.Once(context.WithoutCancel(ctx)) // for what the job did last
		})
	}
	err = job(running)
	stop()
	company.Wait()
	return errors.Join(err, serveErr)
}

// reviewer returns one for an agent's holds, or for all.
func (c *cli) reviewer(live *app.Live, name string) *terminal.Reviewer {
	return &terminal.Reviewer{
		Live: live, Agent: name, Act: ledger.Act{By: userName(), Via: "terminal"},
		Silent: func() func() {
			out, errs := c.out.hold(), c.errs.hold()
			return func() { out(); errs() }
		},
	}
}

// askMeanwhile asks about holds as they come, while the agent goes on. The function that it returns ends that.
func (c *cli) askMeanwhile(ctx context.Context, r *terminal.Reviewer) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var asker sync.WaitGroup
	asker.Go(func() {
		for ; ctx.Err() == nil; agent.Sleep(ctx, 500*time.Millisecond) {
			if _, err := r.Walk(ctx); err != nil && ctx.Err() == nil {
				c.log.Warn("a hold could not be reviewed here: " + err.Error())
				agent.Sleep(ctx, time.Minute)
			}
		}
	})
	return func() { cancel(); asker.Wait() }
}

// askAfter asks about the holds that a single round has left, and has the agent act on the answers.
func askAfter(ctx context.Context, r *terminal.Reviewer, a runner) error {
	for {
		answered, err := r.Walk(ctx)
		if err != nil || answered == 0 {
			return err
		}
		if err := a.Finish(ctx); err != nil {
			return err
		}
	}
}
