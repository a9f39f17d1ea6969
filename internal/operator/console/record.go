package console

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
)

const (
	recordLength = 50 // decisions on a page
	topRules     = 6
)

var verdicts = []action.Verdict{action.Allow, action.Hold, action.Deny}

type recordPage struct {
	Filter  ledger.Filter
	Period  period
	Entries []ledger.Entry
	Total   int64 // that match, on all pages
	Older   int64 // the place before which the next page begins, or 0
	Chart   chart
	Top     []ledger.Count

	// What the form offers.
	Agents, Rules []string
	Verdicts      []action.Verdict
	Periods       []period
}

func (v *visit) record() error {
	p, err := parseRecordQuery(v.r.URL.Query())
	if err != nil {
		return err
	}
	if p.Entries, err = v.Ledger.Find(v.ctx, p.Filter, recordLength+1); err != nil {
		return err
	} else if len(p.Entries) > recordLength {
		p.Entries, p.Older = p.Entries[:recordLength], p.Entries[recordLength-1].Place
	}
	totals, err := v.Ledger.Totals(v.ctx)
	if err != nil {
		return err
	}
	p.Agents, p.Rules = []string{p.Filter.Agent}, []string{p.Filter.Rule}
	for _, c := range totals {
		p.Agents, p.Rules = append(p.Agents, c.Agent), append(p.Rules, c.Rule)
	}
	p.Agents, p.Rules = choices(p.Agents), choices(p.Rules)

	if p.Total, err = v.Ledger.Total(v.ctx, p.Filter); err != nil {
		return err
	}
	starts := p.Period.starts(v.Now().Local())
	byBar, byRule, err := v.Ledger.Histogram(v.ctx, p.Filter, starts)
	if err != nil {
		return err
	}
	p.Chart, p.Top = newChart(p.Period, starts, byBar), byRule[:min(len(byRule), topRules)]
	v.show(http.StatusOK, page{Template: "record", Title: "Record", Section: "record", Body: p})
	return nil
}

func parseRecordQuery(query url.Values) (recordPage, error) {
	f := ledger.Filter{Agent: query.Get("agent"), Verdict: action.Verdict(query.Get("verdict")), Rule: query.Get("rule")}
	before, err := strconv.ParseInt(cmp.Or(query.Get("before"), "0"), 10, 64)
	i := slices.IndexFunc(periods, func(p period) bool { return p.Name == cmp.Or(query.Get("period"), periods[0].Name) })
	f.Before = before
	if err != nil || before < 0 || i < 0 || f.Verdict != "" && !slices.Contains(verdicts, f.Verdict) {
		return recordPage{}, refusal{http.StatusBadRequest, "The record has no such verdict, period or page."}
	}
	return recordPage{Filter: f, Period: periods[i], Verdicts: verdicts, Periods: periods}, nil
}

// Link is the address of this view with another rule and page.
func (p recordPage) Link(rule string, before int64) string {
	query := url.Values{
		"agent": {p.Filter.Agent}, "verdict": {string(p.Filter.Verdict)}, "rule": {rule}, "period": {p.Period.Name},
	}
	if before > 0 {
		query.Set("before", strconv.FormatInt(before, 10))
	}
	maps.DeleteFunc(query, func(_ string, values []string) bool { return values[0] == "" })
	return "/record?" + query.Encode()
}

func choices(names []string) []string {
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}
