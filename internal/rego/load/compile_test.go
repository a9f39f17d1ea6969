package load

import (
	"slices"
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"
)

func TestEachCompilerHasItsOwnCopyOfTheTypesThatItMayChange(t *testing.T) {
	own := Offline().Builtins
	count := own[slices.IndexFunc(own, func(b *ast.Builtin) bool { return b.Name == ast.Count.Name })]
	if count.Decl == ast.Count.Decl || count.Decl.String() != ast.Count.Decl.String() {
		t.Errorf("count has the type %p %s, and OPA's own is %[3]p %[3]s", count.Decl, count.Decl, ast.Count.Decl)
	}
}
