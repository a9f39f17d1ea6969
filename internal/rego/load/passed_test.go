package load

import (
	"reflect"
	"testing"

	"github.com/open-policy-agent/opa/v1/rego"

	"github.com/writ-engine/writ/policies"
)

func TestLeavingOutTheChecksChangesNoRuleAndNoSetting(t *testing.T) {
	files, err := Read(policies.FS())
	if err != nil {
		t.Fatal(err)
	}
	checked, err := CompileChecked(files)
	if err != nil {
		t.Fatal(err)
	}
	passed, err := CompilePassed(files)
	if err != nil || passed.Compiler == checked.Compiler || len(passed.Compiler.Modules) != len(checked.Compiler.Modules) {
		t.Fatalf("it did not compile the same files on its own: %v", err)
	}
	for name, want := range checked.Compiler.Modules {
		if got := passed.Compiler.Modules[name]; !got.Equal(want) {
			t.Errorf("%s is\n%s\nand with the checks\n%s", name, got, want)
		}
	}
	if !reflect.DeepEqual(passed.Data, checked.Data) || !reflect.DeepEqual(passed.People, checked.People) {
		t.Error("the settings differ")
	}
}

func TestAFunctionIsStillReplacedWithoutTheChecks(t *testing.T) {
	program, err := CompilePassed(map[string]string{"main.rego": `package writ
		one(_) := 1
		two(_) := 2
		answer := [a, b] if {
			a := one(0) with one as two
			b := count([]) with count as two
		}`})
	if err != nil {
		t.Fatal(err)
	}
	results, err := rego.New(rego.Query("data.writ.answer == [2, 2]"), rego.Compiler(program.Compiler)).Eval(t.Context())
	if err != nil || !results.Allowed() {
		t.Errorf("got %v, %v", results, err)
	}
}
