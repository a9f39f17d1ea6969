package inspect

import (
	"fmt"
	"maps"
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

var (
	settingsRoot = ast.MustParseRef("data.settings")
	customRoot   = ast.MustParseRef("data.settings.custom")
)

// ReadMerged rewrites a module of a full copy so that it means the same in a layered bundle: it reads
// data.writ.settings for all but custom. If the rules read custom, a test that replaces all the settings goes on
// replacing that too. A file that does not parse stays as it is.
func ReadMerged(source string, readsCustom bool) string {
	module, _ := ast.ParseModule("", source)
	if module == nil {
		return source
	}
	type change struct{ old, text string }
	changes := map[int]change{} // by offset
	moves := func(ref ast.Ref) bool { return ref.HasPrefix(settingsRoot) && !ref.HasPrefix(customRoot) }
	ast.WalkRefs(module, func(ref ast.Ref) bool {
		if moves(ref) && !ref.Equal(module.Package.Path) {
			changes[ref[0].Location.Offset] = change{"data", "data.writ"}
		}
		return false
	})
	apply := func(at *ast.Location) string { // makes the changes within a piece of the source, once
		text := string(at.Text)
		for _, offset := range slices.Backward(slices.Sorted(maps.Keys(changes))) {
			if i := offset - at.Offset; i >= 0 && i < len(at.Text) {
				text = text[:i] + changes[offset].text + text[i+len(changes[offset].old):]
				delete(changes, offset)
			}
		}
		return text
	}
	// The merged settings are a rule, of which a test cannot replace a part. So it replaces the whole with a changed copy.
	ast.WalkExprs(module, func(expr *ast.Expr) bool {
		whole, custom, last := "data.writ.settings", "", -1
		for _, with := range expr.With {
			if target, _ := with.Target.Value.(ast.Ref); moves(target) {
				value := apply(with.Value.Location)
				if whole = replacing(whole, target[len(settingsRoot):], value); readsCustom && target.Equal(settingsRoot) {
					custom = " with data.settings as " + value
				}
				apply(with.Location)
				last = with.Location.Offset
				changes[last] = change{old: string(with.Location.Text)}
			}
		}
		if last >= 0 {
			changes[last] = change{changes[last].old, "with data.writ.settings as " + whole + custom}
		}
		return false
	})
	return apply(&ast.Location{Text: []byte(source)})
}

// replacing writes the Rego for an object in which a path has another value.
func replacing(object string, path ast.Ref, value string) string {
	if len(path) == 0 {
		return value
	}
	for _, key := range slices.Backward(path) {
		value = fmt.Sprintf("{%s: %s}", key, value)
	}
	return fmt.Sprintf("object.union(json.remove(%s, [%s]), %s)", object, ast.NewArray(path...), value)
}
