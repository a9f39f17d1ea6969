package custom

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"
)

// scheduledKey holds the time up to which the schedule has been followed.
const scheduledKey = "scheduled"

// roundPrefix begins the ids of the work that this runner starts by itself.
func (a *Agent) roundPrefix() string {
	switch {
	case a.Given:
		return fmt.Sprintf("task:%.4x:", sha256.Sum256([]byte(a.Task)))
	case a.ForEach != nil:
		return listingPrefix
	}
	return "round:"
}

// Idle reports whether the agent has no task to start.
func (a *Agent) Idle() bool { return a.Task == "" && a.ForEach == nil }

// startAsked starts the round that a person has asked for, once.
func (a *Agent) startAsked(ctx context.Context) (err error) {
	if !a.Started && !a.Idle() {
		_, err = a.start(ctx, a.Now().UTC().Format("2006-01-02T15:04:05.000Z"))
	}
	a.Started = err == nil
	return err
}

// startDue starts one round for all the times that have passed, and returns the next. Its id is the first of them, so
// two runners, or one that crashes in between, start the same round.
func (a *Agent) startDue(ctx context.Context) (next time.Time, err error) {
	now, last := a.Now(), time.Time{}
	found, err := a.State.Get(ctx, scheduledKey, &last)
	if err != nil {
		return next, err
	}
	if found {
		due := a.Next(last.In(now.Location()))
		if due.After(now) {
			return due, nil
		}
		if started, err := a.start(ctx, due.UTC().Format(time.RFC3339)); !started {
			return due, err
		}
	}
	return a.Next(now), a.State.Put(ctx, scheduledKey, now)
}

// start adds a task or a listing, unless the last is still open: that is taken up instead, and no holds pile up.
func (a *Agent) start(ctx context.Context, name string) (started bool, err error) {
	open, err := a.State.OpenWork(ctx)
	if err != nil || slices.ContainsFunc(open, func(id string) bool { return strings.HasPrefix(id, a.roundPrefix()) }) {
		return slices.Contains(open, a.roundPrefix()+name), err
	}
	_, err = a.State.StartWork(ctx, a.roundPrefix()+name, progress{brief: brief{Text: a.Task}})
	return err == nil, err
}
