//go:build servers

package inspect_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/writ-engine/writ/internal/rego/inspect"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

// both runs a bundle's tests here and with the stock opa, which gets these flags.
func both(t *testing.T, files map[string]string, flags ...string) ([]inspect.TestResult, []inspect.Coverage, []byte) {
	t.Helper()
	dir := t.TempDir()
	enginetest.Must(t, os.CopyFS(dir, enginetest.Bundle(t, "", files)))
	results, coverage, err := inspect.Test(t.Context(), os.DirFS(dir), "", true)
	enginetest.Must(t, err)
	opa := exec.CommandContext(t.Context(), "opa", append([]string{"test", "--timeout", "1m", "."}, flags...)...)
	opa.Dir = dir
	out, err := opa.Output()
	if len(out) == 0 {
		t.Fatal(err)
	}
	return results, coverage, out
}

func TestStockOPAGivesTheSameResults(t *testing.T) {
	t.Parallel()
	results, _, out := both(t, mixed)
	counts := map[string]int{}
	for _, r := range results {
		counts[r.Outcome]++
		name := r.Name[strings.LastIndex(r.Name, "/")+1:]
		if r.Outcome != "pass" && !strings.Contains(string(out), name+": "+strings.ToUpper(r.Outcome)) {
			t.Errorf("opa does not say that %s ends in %s", r.Name, r.Outcome)
		}
	}
	for _, outcome := range []string{"pass", "fail", "skip", "error"} {
		want := fmt.Sprintf(`(?m)^%s(PED)?: %d/%d$`, strings.ToUpper(outcome), counts[outcome], len(results))
		if !regexp.MustCompile(want).Match(out) {
			t.Errorf("want %s in:\n%s", want, out)
		}
	}
}

func TestStockOPAGivesTheSameCoverage(t *testing.T) {
	t.Parallel()
	_, coverage, out := both(t, map[string]string{"size.rego": mixed["size.rego"]}, "--coverage")
	var report struct {
		Files map[string]struct {
			Covered int `json:"covered_lines"`
			Missed  int `json:"not_covered_lines"`
		}
	}
	enginetest.Must(t, json.Unmarshal(out, &report))
	if len(report.Files) != len(coverage) {
		t.Errorf("opa has %d files, and Writ %d", len(report.Files), len(coverage))
	}
	for _, file := range coverage {
		if want := report.Files[file.File]; want.Covered != file.Covered || want.Missed != len(file.Missed) {
			t.Errorf("got %+v, want %+v", file, want)
		}
	}
}
