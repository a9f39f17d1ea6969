package calendar

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/writ-engine/writ/adapters/calendar/internal/ics"
	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/adapters/internal/failure"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
)

const (
	defaultMaxAge = 7 * 24 * time.Hour
	maxIntervals  = 50_000 // in an answer, which the engine scans and records
)

const schema = `{
	"description": "Reads when the owner is busy. The result has busy: merged intervals, each a start and an end.",
	"type": "object", "additionalProperties": false, "required": ["from", "to"],
	"properties": {
		"from": {"description": "The window's start, in RFC 3339.", "type": "string", "maxLength": 64},
		"to": {"description": "Its end, which is later and is not included.", "type": "string", "maxLength": 64},
		"thread": {"description": "The mail thread that the question is for.", "type": "string", "maxLength": 128}
	}
}`

// Config says whose calendars to read, and where.
type Config struct {
	Sources []Source
	Zone    *time.Location // the owner's: of the answer, of all-day events and of times that name no zone
	Owner   []string       // the owner's addresses: an event that the owner declined is free
	MaxAge  time.Duration  // after which an unchanged file is stale; zero means 7 days
}

// Kinds returns the kind calendar.freebusy. It checks c and makes its secrets known to the client's keyring, and
// touches no file or network.
func Kinds(c Config, client *egress.Client) ([]engine.Kind, error) {
	switch {
	case len(c.Sources) == 0:
		return nil, errors.New("calendar.sources is empty: name an .ics file, a URL, a CalDAV or a Google calendar")
	case c.Zone == nil:
		return nil, errors.New("calendar.timezone is not set: give the owner's zone, such as Europe/Berlin")
	case c.MaxAge < 0:
		return nil, errors.New("calendar.max_age is negative: give a time such as 7d")
	}
	a := &adapter{zone: c.Zone, owner: slices.Clone(c.Owner)}
	for i, s := range c.Sources {
		place := fmt.Sprintf("calendar.sources[%d]", i)
		r, err := s.reader(place, cmp.Or(c.MaxAge, defaultMaxAge), cmp.Or(client, new(egress.Client)))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", place, err)
		}
		r.name = fmt.Sprintf("%s (%s)", place, s)
		a.readers, a.origins = append(a.readers, r), append(a.origins, r.origins...)
	}
	slices.Sort(a.origins)
	a.origins = slices.Compact(a.origins)
	return []engine.Kind{{Name: action.CalendarFreeBusy, Schema: schema, Adapter: a}}, nil
}

type adapter struct {
	zone    *time.Location
	owner   []string
	readers []reader
	origins []string
}

// Describe names no texts: of the params only the window leaves, written anew.
func (a *adapter) Describe(_ context.Context, act action.Action) (engine.Effect, error) {
	var params action.CalendarFreeBusyParams
	if err := json.Unmarshal(act.Params, &params); err != nil {
		return engine.Effect{}, errors.New("from and to must be RFC 3339 times, such as 2026-03-02T09:00:00+01:00")
	}
	if !params.To.After(params.From) {
		return engine.Effect{}, errors.New("to must be after from")
	}
	effect := engine.Effect{Origins: slices.Clone(a.origins)}
	if params.Thread != "" {
		effect.Subjects = map[string]string{"thread": "thread:" + params.Thread}
	}
	return effect, nil
}

// Execute reads every source afresh.
func (a *adapter) Execute(ctx context.Context, p engine.Permit) (engine.Result, error) {
	var params action.CalendarFreeBusyParams
	if err := p.Use(action.CalendarFreeBusy, &params); err != nil {
		return engine.Result{}, err
	}
	q := ics.Query{From: params.From, To: params.To, Zone: a.zone, Owner: a.owner}
	var busy []action.Interval
	requested := false
	for _, r := range a.readers {
		if err := ctx.Err(); err != nil {
			return engine.Result{}, err
		}
		more, err := r.busy(ctx, p, q)
		if requested {
			err = failure.AfterRequest(err)
		}
		if err != nil {
			return engine.Result{}, fmt.Errorf("%s: %w", r.name, err)
		}
		requested = requested || len(r.origins) > 0
		busy = append(busy, more...)
	}
	busy = q.Merge(busy)
	if len(busy) > maxIntervals {
		return engine.Result{}, fmt.Errorf("the answer has more than %d intervals: ask for a shorter window", maxIntervals)
	}
	return engine.Result{Value: action.CalendarFreeBusyResult{Busy: busy}}, nil
}
