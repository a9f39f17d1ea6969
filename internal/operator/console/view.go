package console

import (
	"cmp"
	"html/template"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
)

// A view is all that the record's address says. Each link changes a copy of it, so none loses a filter.
type view struct {
	ledger.Filter
	Run, Text string
	Period    period
	From, To  time.Time // either takes the period's place
	Below     int64     // where a search goes on
}

const (
	fieldTime   = "2006-01-02T15:04"       // as a form's field has it
	linkTime    = "2006-01-02T15:04Z07:00" // a link has the offset, since an hour may come twice
	longestText = 200                      // bytes
)

func parseView(query url.Values) (view, error) {
	w := view{Run: strings.TrimSpace(query.Get("run")), Text: strings.TrimSpace(query.Get("text"))}
	w.Agent, w.Verdict, w.Rule = query.Get("agent"), action.Verdict(query.Get("verdict")), query.Get("rule")
	var beforeOK, belowOK, fromOK, toOK bool
	w.Before, beforeOK = parsePlace(query.Get("before"))
	w.Below, belowOK = parsePlace(query.Get("below"))
	w.From, fromOK = parseTime(query.Get("from"))
	w.To, toOK = parseTime(query.Get("to"))
	i := slices.IndexFunc(periods, func(p period) bool { return p.Name == cmp.Or(query.Get("period"), periods[0].Name) })
	var problem string
	switch {
	case !beforeOK || !belowOK || i < 0 || w.Verdict != "" && !slices.Contains(verdicts, w.Verdict):
		problem = "The record has no such verdict, period or page."
	case !fromOK || !toOK:
		problem = "From and To must be times since 1971, such as 2026-03-01T14:30, or days, such as 2026-03-01."
	case !w.To.IsZero() && !w.To.After(w.From):
		problem = "To must be later than From. Go back, and change one of them."
	case len(w.Text) > longestText:
		problem = "That text is too long to search for. Go back, and keep a few of its words."
	default:
		w.Period = periods[i]
		return w, nil
	}
	return view{}, refusal{http.StatusBadRequest, problem}
}

func parsePlace(text string) (place int64, ok bool) {
	place, err := strconv.ParseInt(cmp.Or(text, "0"), 10, 64)
	return place, err == nil && place >= 0
}

func parseTime(text string) (_ time.Time, ok bool) {
	for _, layout := range []string{fieldTime, linkTime, time.DateOnly} {
		if t, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			return t.Local(), t.Year() > 1970
		}
	}
	return time.Time{}, text == ""
}

func formatTime(t time.Time, layout string) string {
	if t.IsZero() {
		return ""
	}
	return t.Format(layout)
}

// Timed reports whether From or To is set.
func (w view) Timed() bool { return !w.From.IsZero() || !w.To.IsZero() }

// Field is a time as the form has it.
func (view) Field(t time.Time) string { return formatTime(t, fieldTime) }

func (w view) span() string {
	const layout = "2 Jan 2006, 15:04"
	switch {
	case !w.Timed() && w.Period == allTime:
		return "in all time"
	case !w.Timed():
		return "in the last " + w.Period.Label
	case w.To.IsZero():
		return "since " + w.From.Format(layout)
	case w.From.IsZero():
		return "before " + w.To.Format(layout)
	}
	return "from " + w.From.Format(layout) + " to " + w.To.Format(layout)
}

// axis divides the view's span into bars. One with no start begins on the day of the earliest decision.
func (w view) axis(earliest, now time.Time) axis {
	if !w.Timed() && w.Period != allTime {
		return w.Period.axis(now)
	}
	from, to := w.From, cmp.Or(w.To, now)
	if from.IsZero() {
		year, month, day := slices.MinFunc([]time.Time{cmp.Or(earliest, now), to.Add(-1)}, time.Time.Compare).Local().Date()
		from = time.Date(year, month, day, 0, 0, 0, 0, time.Local)
	}
	return divide(from, to, w.To)
}

// Query is the end of an address that keeps this view, with its question mark. It is empty for the usual view.
func (w view) Query() template.URL {
	query := url.Values{
		"agent": {w.Agent}, "verdict": {string(w.Verdict)}, "rule": {w.Rule}, "run": {w.Run}, "text": {w.Text},
		"from": {formatTime(w.From, linkTime)}, "to": {formatTime(w.To, linkTime)},
	}
	if !w.Timed() && w.Period != periods[0] {
		query.Set("period", w.Period.Name)
	}
	for name, place := range map[string]int64{"before": w.Before, "below": w.Below} {
		if place > 0 {
			query.Set(name, strconv.FormatInt(place, 10))
		}
	}
	if maps.DeleteFunc(query, func(_ string, values []string) bool { return values[0] == "" }); len(query) == 0 {
		return ""
	}
	return template.URL("?" + query.Encode()) //nolint:gosec // it is encoded
}

// Link is the address of this view.
func (w view) Link() string { return "/record" + string(w.Query()) }

// Page is the same view before another place, or with 0 from its newest decision.
func (w view) Page(before int64) view {
	w.Before = before
	return w
}

// Further is the same search below a place, or with 0 from its newest decision.
func (w view) Further(below int64) view {
	w.Before, w.Below = 0, below
	return w
}

// Under is the same view of another rule.
func (w view) Under(rule string) view {
	w.Rule = rule
	return w.Page(0)
}

// In is the same view of another period.
func (w view) In(p period) view {
	w.Period, w.From, w.To = p, time.Time{}, time.Time{}
	return w.Further(0)
}

// Ever is the same view of all time.
func (w view) Ever() view { return w.In(allTime) }

// Between is the same view of a part of its span.
func (w view) Between(from, to time.Time) view {
	w.From, w.To = from, to
	return w.Page(0)
}
