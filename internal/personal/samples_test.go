//go:build samples

package personal_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/writ-engine/writ/internal/personal"
	"github.com/writ-engine/writ/internal/text"
)

// docs/evidence.md states these counts.
func TestRealCodingCallsRaiseFewAlarms(t *testing.T) {
	data, err := os.ReadFile(filepath.Join(os.Getenv("WRIT_TEST_SAMPLES"), "coding-calls.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	calls, found := 0, map[string]int{}
	for line := range strings.Lines(string(data)) {
		calls++
		folded := text.Fold(line)
		for _, kind := range []string{"card", "iban", "email"} {
			for start, end := range personal.Edit(kind).Find(folded) {
				found[kind]++
				t.Logf("call %d: %s %s", calls, kind, folded[start:end])
			}
		}
	}
	if calls != 528 || found["card"]+found["iban"] > 0 || found["email"] != 1 {
		t.Errorf("%d calls have %v", calls, found)
	}
}
