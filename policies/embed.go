// Package policies holds Writ's default bundle. Its folder base has the rules, their tests, the default settings and
// the schemas. Its folder settings has the grants that a new project starts with.
package policies

import (
	"embed"
	"io/fs"
)

//go:embed base settings .regal
var files embed.FS

// FS returns the default bundle.
func FS() fs.FS { return files }
