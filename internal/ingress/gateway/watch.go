package gateway

import (
	"context"
	"sync"
	"time"

	"github.com/writ-engine/writ/internal/agent"
)

// A refresh brings what one server has on offer up to date, and returns what its operator should know.
type refresh func(context.Context) (troubles []string)

// watchEach refreshes each server once a second. The context that it returns ends when each has been tried, or after
// ListWait.
func (g *gateway) watchEach(watcher func(server string) refresh) context.Context {
	started, start := context.WithTimeout(g.present, g.ListWait)
	var tried sync.WaitGroup
	for _, server := range g.servers() {
		tried.Add(1)
		g.watchers.Go(func() { g.watch(watcher(server), sync.OnceFunc(tried.Done)) })
	}
	g.watchers.Go(func() { tried.Wait(); start() })
	return started
}

// watch logs each trouble as it begins.
func (g *gateway) watch(refresh refresh, tried func()) {
	defer tried()
	var told map[string]bool
	for ctx := g.present; ctx.Err() == nil; agent.Sleep(ctx, time.Second) {
		last := told
		told = map[string]bool{}
		for _, trouble := range refresh(ctx) {
			told[trouble] = true
			if !last[trouble] && ctx.Err() == nil {
				g.Log.Warn(trouble)
			}
		}
		tried()
	}
}
