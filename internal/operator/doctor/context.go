package doctor

import (
	"cmp"
	"context"
	"fmt"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/agent/mail"
	"github.com/writ-engine/writ/internal/app"
)

// This file checks what a reply is made from: the model, the calendar, the address books and search.

func (d *doctor) faulty(check string, errs ...error) bool {
	err := cmp.Or(errs...)
	if err != nil {
		d.report(Finding{Check: check, Status: Fail, Message: err.Error()})
	}
	return err != nil
}

func (d *doctor) checkModel(ctx context.Context) {
	const check = "model"
	if _, err := d.Style(); d.faulty(check, d.wiring.Faults[app.Model], err) {
		return
	}
	question := action.ModelGenerateParams{Prompt: []action.Passage{{Text: "Answer with the one word OK."}}}
	ask := func() (Finding, bool) {
		inspect := action.New(action.ModelInspect, action.ModelInspectParams{}, "")
		if f, ok := d.try(ctx, check, inspect, nil, mail.Name, mail.Drafter); !ok {
			return f, false
		}
		return d.try(ctx, check, action.New(action.ModelGenerate, question, ""), nil, mail.Drafter)
	}
	f, ok := ask()
	if !ok {
		d.report(f)
		return
	}
	f.Message = fmt.Sprintf("%s answers", d.Model.Name)
	judge := action.New(action.ModelJudge, action.ModelJudgeParams{Prompt: question.Prompt, Text: "OK"}, "")
	if judged, ok := d.try(ctx, check, judge, nil, mail.Name); !ok {
		judged.Message = f.Message + ", but not as the judge: " + judged.Message
		d.report(judged)
		return
	}
	if question.Tools = []action.ModelTool{mail.SearchTool}; d.HasSearch() {
		if with, ok := ask(); !ok {
			f.Status, f.Message = Warn, f.Message+", but not when it is offered search: "+with.Message
			f.Advice = []string{"the assistant will answer without search; for search, name a model that can call tools"}
		}
	}
	d.report(f)
}

func (d *doctor) checkCalendar(ctx context.Context) {
	const check, days = "calendar", 30
	zone, err := d.Zone()
	if d.faulty(check, d.wiring.Faults[app.Calendar], err) {
		return
	}
	if !d.HasCalendar() {
		d.report(Finding{Check: check, Status: Off, Message: "there is none, so the assistant says that it cannot see one"})
		return
	}
	now := d.Now().In(zone)
	params := action.CalendarFreeBusyParams{From: now, To: now.AddDate(0, 0, days)}
	var result action.CalendarFreeBusyResult
	f, ok := d.try(ctx, check, action.New(action.CalendarFreeBusy, params, ""), &result, mail.Name)
	if ok {
		f.Message = fmt.Sprintf("busy times in the next %d days: %d", days, len(result.Busy))
	}
	if ok && len(result.Busy) > 0 {
		f.Message += ", the first on " + result.Busy[0].Start.In(zone).Format("Monday 2 January at 15:04 MST")
	}
	if ok && d.Calendar.Timezone == "" {
		f.Status, f.Advice = Warn, []string{"set calendar.timezone in writ.yaml: times are now in this machine's zone"}
	}
	d.report(f)
}

func (d *doctor) checkContacts(context.Context) {
	const check = "address books"
	switch {
	case d.faulty(check, d.wiring.Faults[app.Contacts]):
	case len(d.Mail.Contacts) == 0:
		d.report(Finding{Check: check, Status: Off,
			Message: "there is none, so only the owner and the addresses in contacts.allow are answered"})
	default:
		d.report(Finding{Check: check, Status: OK, Message: fmt.Sprintf("addresses: %d", d.wiring.Contacts)})
	}
}

func (d *doctor) checkSearch(ctx context.Context) {
	const check, query = "search", "weather"
	if d.faulty(check, d.wiring.Faults[app.Search]) {
		return
	}
	if !d.HasSearch() {
		d.report(Finding{Check: check, Status: Off, Message: "there is no server, so the drafter has no tool"})
		return
	}
	var result action.WebSearchResult
	search := action.New(action.WebSearch, action.WebSearchParams{Query: query}, "")
	f, ok := d.try(ctx, check, search, &result, mail.Drafter)
	if ok {
		f.Message = fmt.Sprintf("results for %q: %d", query, len(result.Results))
	}
	if len(result.Suspended) > 0 {
		f.Status = Warn
		f.Advice = []string{fmt.Sprintf("SearXNG has suspended %q: enable others in its settings.yml", result.Suspended)}
	}
	d.report(f)
}
