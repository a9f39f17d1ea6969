package load

import (
	"strings"
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"
)

func TestACompilerHasItsOwnCopyOfTheTypesThatItMayChange(t *testing.T) {
	for _, own := range withOwnTypes(Offline()).Builtins {
		shared := ast.BuiltinMap[own.Name].Decl
		if own.Decl.String() != shared.String() || own.Decl == shared && strings.Contains(shared.String(), "object") {
			t.Errorf("%s: its type %s is shared, or is not %s", own.Name, own.Decl, shared)
		}
	}
}
