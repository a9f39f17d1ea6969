package challenge

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"
)

func TestComputeWorksOutTheModelsReading(t *testing.T) {
	for reply, want := range map[string]string{
		`{"numbers":[34,9],"operation":"add"}`:                "43.00",
		` {"operation": "subtract", "numbers": [ 2, 4.5 ] } `: "-2.50",
		`{"numbers":[20,5,-8],"operation":"add"}`:             "17.00",
		`{"numbers":[1.005,1],"operation":"multiply"}`:        "1.01",
		`{"numbers":[-1,8],"operation":"divide"}`:             "-0.13",
		`{"numbers":[-1,1000],"operation":"divide"}`:          "0.00",
	} {
		if got, ok := Compute(reply); got != want || !ok {
			t.Errorf("Compute(%s) = %q, %t, want %q", reply, got, ok, want)
		}
	}
}

func TestComputeRefusesEverythingElse(t *testing.T) {
	for _, reply := range []string{
		``, `43`, `null`, `[34,9]`, `{}`,
		`{"numbers":[34,9]}`,
		`{"numbers":[34,9],"operation":"power"}`,
		`{"numbers":[34,9],"operation":null}`,
		`{"numbers":[34,9],"operation":"add","answer":1}`,
		`{"numbers":[34,9],"operation":"add"} and more`,
		`{"Numbers":[34,9],"operation":"add"}`,
		`{"numbers":[34],"operation":"add"}`,
		`{"numbers":[1,2,3,4,5],"operation":"add"}`,
		`{"numbers":["34",9],"operation":"add"}`,
		`{"numbers":[null,9],"operation":"add"}`,
		`{"numbers":[NaN,9],"operation":"add"}`,
		`{"numbers":[1e999999999,9],"operation":"add"}`,
		`{"numbers":[1000000000000000,9],"operation":"add"}`,
		`{"numbers":[999999999999999,999999999999999,10],"operation":"multiply"}`,
		`{"numbers":[34,0.0,2],"operation":"divide"}`,
		`{"numbers":[34,9],"operation":"add"}` + strings.Repeat(" ", 1000),
	} {
		if got, ok := Compute(reply); ok || got != "" {
			t.Errorf("Compute(%s) = %q, %t", reply, got, ok)
		}
	}
}

func TestSchemaAndPromptAgreeWithCompute(t *testing.T) {
	var schema struct {
		Properties map[string]struct{ Enum []string }
	}
	if err := json.Unmarshal([]byte(Schema), &schema); err != nil {
		t.Fatal(err)
	}
	got, want := slices.Sorted(slices.Values(schema.Properties["operation"].Enum)), slices.Sorted(maps.Keys(operations))
	if !slices.Equal(got, want) {
		t.Errorf("the schema offers %q, Compute knows %q", got, want)
	}
	lines := strings.Split(Prompt, "\n")
	for i, line := range lines {
		if problem, ok := strings.CutPrefix(line, "Problem: "); ok {
			want, _ := Solve(problem)
			if got, ok := Compute(lines[i+1]); !ok || got != want {
				t.Errorf("the example %q gives %q, the rules %q", problem, got, want)
			}
		}
	}
}
