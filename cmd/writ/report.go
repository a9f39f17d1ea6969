package main

import (
	"embed"
	"path/filepath"
	"strings"
	"text/template"

	"github.com/writ-engine/writ/internal/lazyregexp"
	"github.com/writ-engine/writ/internal/operator/review"
)

//go:embed reports
var reports embed.FS

// A line of a report that only steers it, or prints lines of its own.
var steering = lazyregexp.New(`^{{(if|else|end|range|with|report|quote|/\*|\$\w+ :?=)[^{}]*}}$`)

// report prints the template reports/NAME.txt. Each of its other lines goes through [printer.line], so no value can
// begin a line of its own.
func (p *printer) report(name string, data any) {
	var line strings.Builder
	t := template.New(name).Funcs(template.FuncMap{
		"when": when, "span": span, "number": number, "summary": review.Summary, "brief": brief,
		"finding": review.Finding, "stop": review.Stop, "failing": review.Failing, "covered": review.Covered,
		"cover": review.Cover, "whose": review.Whose, "term": review.Term,
		"local": func() any { return when }, // for whatever takes a way to write times
		"join":  strings.Join, "hasPrefix": strings.HasPrefix, "trim": strings.TrimSpace, "replace": strings.ReplaceAll,
		"path": filepath.Join, "lines": lines,
		"report":  func(name string, data any) string { p.report(name, data); return "" },
		"quote":   func(text string) string { p.quote(text); return "" },
		"endLine": func() string { p.line("%s", &line); line.Reset(); return "" },
	})
	source, _ := reports.ReadFile("reports/" + name + ".txt") // an empty template fails below
	var text strings.Builder
	for l := range strings.Lines(string(source)) {
		l = strings.TrimRight(l, "\r\n")
		text.WriteString(l)
		if !steering.MatchString(l) {
			text.WriteString("{{endLine}}")
		}
	}
	if err := template.Must(t.Parse(text.String())).Execute(&line, data); err != nil && p.err == nil {
		p.err = err
	}
}

// show prints a result: as JSON under --json, and else as its report.
func (c *cli) show(report string, value any) {
	if c.json {
		c.out.json(value)
	} else {
		c.out.report(report, value)
	}
}

// lines returns those of a text in which each ends in a line feed.
func lines(text string) []string { return strings.Split(text, "\n")[:strings.Count(text, "\n")] }
