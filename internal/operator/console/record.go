package console

import (
	"net/http"
	"slices"
	"strings"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
)

const (
	recordLength = 50 // decisions on a page
	topRules     = 6
)

var verdicts = []action.Verdict{action.Allow, action.Hold, action.Deny}

// A recordPage is one span of time under one filter. Its chart, its total and its list are of the same decisions.
type recordPage struct {
	view
	ledger.Found
	Span  string // in words
	Total int64  // on all pages
	Older int64  // the place before which the next page begins, or 0
	Chart chart

	// What the form offers.
	Agents, Rules []string
	Verdicts      []action.Verdict
	Periods       []period
}

func (v *visit) record() error {
	asked, err := parseView(v.r.URL.Query())
	if err != nil {
		return err
	}
	earliest, err := v.Ledger.Earliest(v.ctx)
	if err != nil {
		return err
	}
	p := recordPage{view: asked, Span: asked.span(), Verdicts: verdicts, Periods: periods}
	axis := asked.axis(earliest, v.Now().Local())
	p.Found, err = v.Ledger.Search(v.ctx, ledger.Search{
		Filter: p.Filter, Run: p.Run, Text: p.Text, Starts: axis.starts, Until: p.To, Below: p.Below,
	}, recordLength+1)
	if err != nil {
		return err
	} else if len(p.Entries) > recordLength {
		p.Entries, p.Older = p.Entries[:recordLength], p.Entries[recordLength-1].Place
	}
	p.Chart, p.ByRule = newChart(axis, p.ByPeriod), p.ByRule[:min(len(p.ByRule), topRules)]
	for _, k := range p.Chart.Totals {
		p.Total += k.Count
	}

	totals, err := v.Ledger.Totals(v.ctx)
	if err != nil {
		return err
	}
	p.Agents, p.Rules = []string{p.Agent}, []string{p.Rule}
	for _, c := range totals {
		p.Agents, p.Rules = append(p.Agents, c.Agent), append(p.Rules, c.Rule)
	}
	p.Agents, p.Rules = choices(p.Agents), choices(p.Rules)
	v.show(http.StatusOK, page{Template: "record", Title: "Record", Section: "record", Body: p})
	return nil
}

func choices(names []string) []string {
	slices.SortFunc(names, func(a, b string) int { return strings.Compare(ruleName(a), ruleName(b)) })
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}

// ruleName tells a rule's warnings from the verdicts that it gave.
func ruleName(indexed string) string {
	if rule, watched := strings.CutPrefix(indexed, ledger.Watched); watched {
		return rule + " (warning)"
	}
	return indexed
}
