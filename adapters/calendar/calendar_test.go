package calendar_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/writ-engine/writ/adapters/calendar"
	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

var berlin, _ = time.LoadLocation("Europe/Berlin")

type params = action.CalendarFreeBusyParams

var monday = params{From: time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC), To: time.Date(2026, 3, 3, 0, 0, 0, 0, time.UTC)}

// meeting is a calendar with one event on that Monday, between two hours of UTC. All that must not leave the adapter
// has the word private in it.
func meeting(from, to int) string {
	return fmt.Sprintf("BEGIN:VCALENDAR\r\nBEGIN:VEVENT\r\nUID:private-%d\r\nSUMMARY:Private talk\r\n"+
		"LOCATION:Private room\r\nATTENDEE;PARTSTAT=DECLINED:mailto:private@example.com\r\n"+
		"DTSTART:20260302T%02[1]d0000Z\r\nDTEND:20260302T%02d0000Z\r\nEND:VEVENT\r\nEND:VCALENDAR\r\n", from, to)
}

func file(t testing.TB, text string) calendar.Source {
	path := filepath.Join(t.TempDir(), "work.ics")
	enginetest.Must(t, os.WriteFile(path, []byte(text), 0o600))
	return calendar.Source{File: path}
}

func sources(s ...calendar.Source) calendar.Config { return calendar.Config{Sources: s, Zone: berlin} }

// A rig is the real engine, with an agent that may ask for free/busy at the given origins.
type rig struct {
	t     testing.TB
	agent *engine.Agent
}

func newRig(t testing.TB, c calendar.Config, origins ...string) rig {
	return newRigWith(t, c, new(egress.Client), origins...)
}

func newRigWith(t testing.TB, c calendar.Config, client *egress.Client, origins ...string) rig {
	t.Helper()
	client.Keyring = new(egress.Keyring)
	kinds, err := calendar.Kinds(c, client)
	enginetest.Must(t, err)
	list, err := json.Marshal(append([]string{}, origins...))
	enginetest.Must(t, err)
	return rig{t, enginetest.New(t, enginetest.Options{
		Kinds: kinds, Keyring: client.Keyring,
		Settings: fmt.Sprintf("agents: {default: {kinds: [calendar.freebusy], origins: %s}}", list),
	}).Engine.Agent("default", engine.Approve)}
}

func (r rig) submit(p any) action.Decision {
	r.t.Helper()
	d := r.agent.Submit(r.t.Context(), action.New(action.CalendarFreeBusy, p, ""))
	if shown := strings.ToLower(string(d.Result) + d.Error); strings.Contains(shown, "private") {
		r.t.Errorf("something private left the adapter: %s", shown)
	}
	return d
}

func (r rig) busy(p params) []action.Interval {
	r.t.Helper()
	d := r.submit(p)
	var result action.CalendarFreeBusyResult
	if err := json.Unmarshal(d.Result, &result); err != nil || d.Outcome != action.Done || result.Busy == nil {
		r.t.Fatalf("got %s %v %s %q: %.200s", d.Verdict, d.Reasons, d.Outcome, d.Error, d.Result)
	}
	return result.Busy
}

// wantMonday compares the busy times as the result writes them.
func (r rig) wantMonday(want string) {
	r.t.Helper()
	var got []string
	for _, i := range r.busy(monday) {
		got = append(got, i.Start.Format("15:04-")+i.End.Format("15:04Z07"))
	}
	if strings.Join(got, " ") != want {
		r.t.Errorf("got %q, want %q", got, want)
	}
}

func (r rig) wantFailure(p params, phrases ...string) {
	r.t.Helper()
	d := r.submit(p)
	for _, phrase := range phrases {
		if d.Outcome != action.Failed || d.Result != nil || !strings.Contains(d.Error, phrase) {
			r.t.Errorf("got %s %s %q %s, want a failure with %q", d.Verdict, d.Outcome, d.Error, d.Result, phrase)
		}
	}
}

func TestSourcesAreMergedInTheOwnersZone(t *testing.T) {
	c := sources(file(t, meeting(9, 11)), file(t, meeting(14, 15)+meeting(10, 12)))
	newRig(t, c).wantMonday("10:00-13:00+01 15:00-16:00+01")
	c.Owner = []string{"private@example.com"}
	newRig(t, c).wantMonday("")
}

func TestOneUnreadableSourceFailsTheAction(t *testing.T) {
	large := file(t, "")
	enginetest.Must(t, os.Truncate(large.File, 64<<20+1))
	for want, broken := range map[string]calendar.Source{
		"cannot be read":     {File: filepath.Join(t.TempDir(), "missing.ics")},
		"not a regular file": {File: t.TempDir()},
		"larger than 64 MiB": large,
		"cut off":            file(t, strings.TrimSuffix(meeting(9, 10), "END:VCALENDAR\r\n")),
		"line 8: DTEND":      file(t, meeting(9, 25)),
	} {
		newRig(t, sources(file(t, meeting(9, 10)), broken)).
			wantFailure(monday, "calendar.sources[1] ("+broken.File+"): ", want)
	}
}

func TestStaleFileAnswersOnlyForTheTimeBeforeIt(t *testing.T) {
	c := sources(file(t, meeting(9, 10)))
	written := time.Now().Add(-8 * 24 * time.Hour).Truncate(time.Second)
	enginetest.Must(t, os.Chtimes(c.Sources[0].File, written, written))
	past := params{From: written.Add(-time.Hour), To: written}
	later := params{From: past.From, To: written.Add(time.Second)}

	r := newRig(t, c)
	r.wantFailure(later, "stale", "calendar.max_age")
	r.busy(past)
	c.MaxAge = 9 * 24 * time.Hour
	newRig(t, c).busy(later)
	enginetest.Must(t, os.WriteFile(c.Sources[0].File, []byte(meeting(11, 12)), 0o600))
	r.wantMonday("12:00-13:00+01")
}

func TestInvalidWindowIsDenied(t *testing.T) {
	r := newRig(t, sources(file(t, meeting(9, 10))))
	for _, p := range []any{
		params{From: monday.To, To: monday.From},
		params{From: monday.From, To: monday.From},
		json.RawMessage(`{"from": "2026-03-02", "to": "2026-03-03"}`),
		json.RawMessage(`{"to": "2026-03-03T00:00:00Z"}`),
		json.RawMessage(`{"from": "2026-03-02T00:00:00Z", "to": "2026-03-03T00:00:00Z", "titles": true}`),
	} {
		if d := r.submit(p); d.Verdict != action.Deny || d.Reasons[0].Rule != action.RuleInvalid {
			t.Errorf("%s: got %+v", p, d)
		}
	}
	if got := r.busy(params{From: time.Unix(0, 0), To: monday.To.AddDate(500, 0, 0)}); len(got) != 1 {
		t.Errorf("got %v for centuries", got)
	}
}

func TestAnswerIsBounded(t *testing.T) {
	hourly := strings.Replace(meeting(9, 10), "END:VEVENT", "RRULE:FREQ=HOURLY;INTERVAL=2\r\nEND:VEVENT", 1)
	newRig(t, sources(file(t, hourly))).
		wantFailure(params{From: monday.From, To: monday.From.AddDate(12, 0, 0)}, "more than 50000 intervals")
}

func TestEffectNamesEachOriginAndTheThread(t *testing.T) {
	kinds, err := calendar.Kinds(sources(
		calendar.Source{File: "missing.ics"},
		calendar.Source{URL: "WEBCAL://Feed.example.com/private.ics"},
		calendar.Source{CalDAV: "https://feed.example.com:443/dav/"},
		calendar.Source{Google: "primary", Tokens: tokens{origin: "https://oauth.example.com"}},
	), new(egress.Client))
	enginetest.Must(t, err)
	p := monday
	p.Thread = "17"
	got, err := kinds[0].Adapter.Describe(t.Context(), action.New(action.CalendarFreeBusy, p, ""))
	want := engine.Effect{
		Origins:  []string{"https://feed.example.com", "https://oauth.example.com", "https://www.googleapis.com"},
		Subjects: map[string]string{"thread": "thread:17"},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	if _, err := kinds[0].Adapter.Execute(t.Context(), engine.Permit{}); err == nil ||
		!strings.Contains(err.Error(), "no unused permit") {
		t.Errorf("without a permit: %v", err)
	}
}

func TestConfigurationErrorsNameTheKeyAndNoSecret(t *testing.T) {
	const dav = "https://dav.example.com/"
	type source = calendar.Source
	work := []source{{File: "work.ics"}}
	for _, tt := range []struct {
		config calendar.Config
		want   string
	}{
		{sources(), "calendar.sources is empty"},
		{calendar.Config{Sources: work}, "calendar.timezone"},
		{calendar.Config{Sources: work, Zone: berlin, MaxAge: -1}, "calendar.max_age"},
		{sources(work[0], source{}), "calendar.sources[1]: give exactly one"},
		{sources(source{File: "a.ics", URL: dav + "private"}), "exactly one"},
		{sources(source{URL: "http://example.com/private"}), "must begin with https://"},
		{sources(source{URL: "http://localhost.example.com/private"}), "must begin with https://"},
		{sources(source{URL: "private://example.com/"}), "must begin with https://"},
		{sources(source{URL: "https://example.com:private/"}), "not valid"},
		{sources(source{URL: "https://me:private@example.com/"}), "holds a user or password"},
		{sources(source{URL: dav, Password: "private"}), "caldav only"},
		{sources(source{CalDAV: "http://192.0.2.1/", User: "me", Password: "private"}), "must begin with https://"},
		{sources(source{CalDAV: dav, Password: "private"}), "both user"},
		{sources(source{CalDAV: dav, User: "a:b", Password: "private"}), "colon"},
		{sources(source{CalDAV: dav, GoogleURL: dav}), "google only"},
		{sources(source{Google: "primary"}), "calendar.oauth"},
		{sources(source{Google: "primary", GoogleURL: "http://example.com", Tokens: tokens{}}), "api_url"},
	} {
		_, err := calendar.Kinds(tt.config, new(egress.Client))
		logged, _ := json.Marshal(tt.config.Sources) //nolint:gosec // the test is that no password shows
		shown := fmt.Sprintf("%v %+v %#[2]v %s", err, tt.config.Sources, logged)
		if err == nil || !strings.Contains(err.Error(), tt.want) || strings.Contains(shown, "private") {
			t.Errorf("got %s, want %q", shown, tt.want)
		}
	}
}

func TestKeyringHoldsTheSecrets(t *testing.T) {
	ring := new(egress.Keyring)
	_, err := calendar.Kinds(sources(
		calendar.Source{URL: "webcal://example.com/ical/private?k=1"},
		calendar.Source{URL: "https://example.com/a.ics"},
		calendar.Source{CalDAV: "https://example.com/", User: "Aladdin", Password: "open sesame"},
	), &egress.Client{Keyring: ring})
	enginetest.Must(t, err)
	got := map[string]bool{}
	for _, secret := range ring.Secrets() {
		got[secret] = true
	}
	want := map[string]bool{
		"webcal://example.com/ical/private?k=1": true, "https://example.com/ical/private?k=1": true,
		"/ical/private?k=1": true, "https://example.com/a.ics": true,
		"open sesame": true, "QWxhZGRpbjpvcGVuIHNlc2FtZQ==": true,
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
}
