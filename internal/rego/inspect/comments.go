package inspect

import (
	"fmt"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
)

// AddedComments returns the comments that only mine has, and whether the two are the same but for comments and layout.
func AddedComments(shipped, mine string) (comments string, sameCode bool) {
	was, _ := ast.ParseModule("", shipped)
	is, _ := ast.ParseModule("", mine)
	if was == nil || is == nil || !was.Equal(is) {
		return "", false
	}
	for _, c := range is.Comments {
		if !slices.ContainsFunc(was.Comments, func(old *ast.Comment) bool { return slices.Equal(old.Text, c.Text) }) {
			comments += fmt.Sprintf("#%s\n", c.Text)
		}
	}
	return comments, true
}
