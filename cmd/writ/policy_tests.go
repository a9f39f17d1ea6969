package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/writ-engine/writ/engine/policy"
	"github.com/writ-engine/writ/internal/rego/inspect"
	"github.com/writ-engine/writ/internal/rego/scenario"
)

const tryCheck = "`writ policy check` lists every mistake"

// A testRun prints results as they come, and counts them.
type testRun struct {
	*cli
	verbose bool
	summary struct {
		Type      string  `json:"type"`
		Tests     tally   `json:"tests"`
		Scenarios tally   `json:"scenarios"`
		Coverage  float64 `json:"coverage"` // in percent
	}
}

type tally struct {
	Pass  int `json:"pass"`
	Fail  int `json:"fail"`
	Skip  int `json:"skip"`
	Error int `json:"error"`
}

func (t tally) String() string {
	text := fmt.Sprintf("%d of %d passed", t.Pass, t.Pass+t.Fail+t.Skip+t.Error)
	for i, n := range []int{t.Fail, t.Skip, t.Error} {
		if n > 0 {
			text += fmt.Sprintf(", %d %s", n, []string{"failed", "skipped", "with an error"}[i])
		}
	}
	return text
}

func (c *cli) testCommand() *cobra.Command {
	cmd := command("policy test", nil)
	r := &testRun{cli: c}
	cmd.Flags().BoolVarP(&r.verbose, "verbose", "v", false, "list what passes too")
	run := cmd.Flags().String("run", "", "run only the tests and scenarios whose names match this `regex`")
	threshold := cmd.Flags().Float64("threshold", 0, "fail if less than this `percentage` of your rules is covered")
	all := cmd.Flags().Bool("all", false, "run and cover Writ's own rules and tests too")
	showMissed := cmd.Flags().Bool("coverage", false, "list the lines of rules that no Rego test reaches")
	return c.authoring(cmd, func(ctx context.Context, w workingCopy) error {
		filter, err := regexp.Compile(*run)
		if err != nil {
			return fmt.Errorf("--run: %w", err)
		} else if !(*threshold >= 0 && *threshold <= 100) {
			return fmt.Errorf("--threshold is %v: write a percentage from 0 to 100", *threshold)
		}
		bundle, loadErr := policy.Load(ctx, w.files)
		results, coverage, err := inspect.Test(ctx, w.files, *run, *all)
		if err != nil {
			return fmt.Errorf("%w\n%s", err, tryCheck)
		}
		s := &r.summary
		for _, result := range results {
			result.File = w.path(result.File)
			r.report("test", result, &s.Tests)
		}
		for _, f := range w.faults {
			fault := inspect.TestResult{Name: "scenario", File: f.File, Line: f.Line, Outcome: "error", Detail: f.Message}
			r.report("scenario", fault, &s.Scenarios)
		}
		for _, story := range w.scenarios {
			if loadErr == nil && ctx.Err() == nil && filter.MatchString(story.String()) {
				r.report("scenario", scenario.Bench{Bundle: bundle, Project: w.project}.Run(ctx, story), &s.Scenarios)
			}
		}
		r.summarise(w, coverage, *showMissed)
		switch {
		case loadErr != nil:
			return fmt.Errorf("the bundle does not load, so no scenario ran: %w\n%s", loadErr, tryCheck)
		case s.Tests.Fail+s.Tests.Error+s.Scenarios.Fail+s.Scenarios.Error > 0:
			return exitFailed
		case s.Tests.Pass+s.Scenarios.Pass == 0 && ctx.Err() == nil:
			return errors.New("nothing ran: write a NAME_test.rego or a scenario, or widen --run")
		case s.Coverage < *threshold:
			return fmt.Errorf("%.2f%% is covered, and --threshold asks for %v%%: --coverage lists the lines",
				s.Coverage, *threshold)
		}
		return ctx.Err()
	})
}

func (r *testRun) report(sort string, result inspect.TestResult, t *tally) {
	switch result.Outcome {
	case "pass":
		t.Pass++
	case "fail":
		t.Fail++
	case "skip":
		t.Skip++
	default:
		t.Error++
	}
	if r.json {
		r.out.typed(sort, result)
	} else if r.verbose || result.Outcome != "pass" {
		r.out.line("%s %s:%d: %s", strings.ToUpper(result.Outcome), result.File, result.Line, result.Name)
		if result.Detail != "" {
			r.out.quote(result.Detail)
		}
	}
}

func (r *testRun) summarise(w workingCopy, coverage []inspect.Coverage, showMissed bool) {
	covered, lines := 0, 0
	for _, file := range coverage {
		covered, lines = covered+file.Covered, lines+file.Covered+len(file.Missed)
		switch file.File = w.path(file.File); {
		case !showMissed || len(file.Missed) == 0 || strings.HasSuffix(file.File, "_test.rego"):
		case r.json:
			r.out.typed("coverage", file)
		default:
			r.out.line("%s: not reached: %s", file.File, lineRanges(file.Missed))
		}
	}
	s := &r.summary
	s.Type, s.Coverage = "summary", 100
	if lines > 0 {
		s.Coverage = 100 * float64(covered) / float64(lines)
	}
	if r.json {
		r.out.json(s)
		return
	}
	r.out.line("Rego tests: %s; coverage %.2f%%", s.Tests, s.Coverage)
	r.out.line("Scenarios: %s", s.Scenarios)
}

// lineRanges writes sorted lines as 3-5, 9.
func lineRanges(lines []int) string {
	var ranges []string
	for first, i := 0, 0; i < len(lines); i++ {
		if i+1 < len(lines) && lines[i+1] == lines[i]+1 {
			continue
		}
		text := strconv.Itoa(lines[first])
		if i > first {
			text += "-" + strconv.Itoa(lines[i])
		}
		ranges, first = append(ranges, text), i+1
	}
	return strings.Join(ranges, ", ")
}
