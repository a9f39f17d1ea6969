package calendar

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/writ-engine/writ/adapters/calendar/internal/ics"
	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
)

const (
	googleAPI = "https://www.googleapis.com/calendar/v3"

	// Google refuses a long range, so a window is asked for in pieces.
	googlePiece     = 60 * 24 * time.Hour
	maxGooglePieces = 30
)

type googleAnswer struct {
	Calendars map[string]struct {
		Busy   []action.Interval `json:"busy"`
		Errors []struct {
			Reason string `json:"reason"`
		} `json:"errors"`
	} `json:"calendars"`
}

type google struct {
	client  *egress.Client
	tokens  egress.TokenSource
	url, id string
}

func googleReader(s Source, client *egress.Client) (reader, error) {
	api := cmp.Or(s.GoogleURL, googleAPI)
	origin, err := safeOrigin(api)
	switch {
	case err != nil:
		return reader{}, fmt.Errorf("api_url: %w", err)
	case s.Tokens == nil:
		return reader{}, errors.New("a Google calendar needs calendar.oauth: add it, then run `writ login calendar`")
	}
	g := google{client: client, tokens: s.Tokens, url: strings.TrimSuffix(api, "/") + "/freeBusy", id: s.Google}
	return reader{origins: []string{origin, s.Tokens.Origin()}, busy: g.busy}, nil
}

func (g google) busy(ctx context.Context, p engine.Permit, q ics.Query) ([]action.Interval, error) {
	if longest := maxGooglePieces * googlePiece; q.To.Sub(q.From) > longest {
		return nil, fmt.Errorf("the window is longer than %.0f days: ask for a shorter one", longest.Hours()/24)
	}
	token, err := g.tokens.Token(ctx, p)
	if err != nil {
		return nil, err
	}
	var busy []action.Interval
	end := q.To.Add(time.Second - 1).Truncate(time.Second)
	for from := q.From.Truncate(time.Second); from.Before(end); from = from.Add(googlePiece) {
		more, err := g.ask(ctx, p, token, from, from.Add(min(googlePiece, end.Sub(from))))
		if err != nil {
			return nil, err
		}
		busy = append(busy, more...)
	}
	return busy, nil
}

func (g google) ask(ctx context.Context, p engine.Permit, token string, from, to time.Time) ([]action.Interval, error) {
	query, _ := json.Marshal(map[string]any{ // strings always have a form
		"timeMin": from.UTC().Format(time.RFC3339), "timeMax": to.UTC().Format(time.RFC3339),
		"items": []map[string]string{{"id": g.id}},
	})
	request := egress.Request{Method: http.MethodPost, URL: g.url, Body: query, Header: http.Header{
		"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"},
	}}
	body, err := fetch(ctx, g.client, p, request, http.StatusOK,
		"check that the Calendar API is enabled for the OAuth client, and run `writ login calendar`")
	if err != nil {
		return nil, err
	}
	var answer googleAnswer
	if json.Unmarshal(body, &answer) != nil {
		return nil, errors.New("the answer is not that of Google's free/busy API: check api_url")
	}
	// A calendar that cannot be read comes with status 200 and an empty list.
	calendar := answer.Calendars[g.id]
	switch {
	case len(calendar.Errors) > 0 && calendar.Errors[0].Reason == "notFound":
		return nil, errors.New("the answer says notFound: check the calendar's id, and that the account may see it")
	case len(calendar.Errors) > 0:
		return nil, errors.New("the answer has errors for the calendar: try again later")
	case calendar.Busy == nil:
		return nil, errors.New("the answer leaves out the calendar's busy times: check the calendar's id")
	}
	for _, interval := range calendar.Busy {
		if interval.Start.IsZero() || interval.End.Before(interval.Start) {
			return nil, errors.New("the answer has a busy time without a valid start and end: try again later")
		}
	}
	return calendar.Busy, nil
}
