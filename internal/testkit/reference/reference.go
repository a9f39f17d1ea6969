// Package reference writes the pages of docs/reference that come from the schemas and the rules. It refuses a key, a
// kind or a rule that has no description, so that the pages cannot be complete in name only. Start with [Pages].
package reference

import (
	"errors"
	"fmt"
	"strings"
)

// Pages returns the text of each page by its file's name. The error names all that lacks a description.
func Pages() (map[string]string, error) {
	pages, faults := map[string]string{}, []error(nil)
	for name, write := range map[string]func(*page){
		"configuration.md": schemaPage("writ.yaml", "config"),
		"settings.md":      schemaPage("Settings", "settings"),
		"input.md":         schemaPage("Policy input", "input"),
		"scenarios.md":     schemaPage("Scenarios", "scenario"),
		"actions.md":       actionsPage,
		"rules.md":         rulesPage,
	} {
		var p page
		write(&p)
		pages[name], faults = p.text.String(), append(faults, p.faults...)
	}
	return pages, errors.Join(faults...)
}

// Heading begins a page, and says that it is generated and from what.
func Heading(title, source string) string {
	return fmt.Sprintf("# %s\n\n*Generated from %s by `make docs`. Do not edit.*\n", title, source)
}

// A page collects its text and its faults, so that one run names them all.
type page struct {
	text   strings.Builder
	faults []error
}

func (p *page) printf(format string, args ...any) { fmt.Fprintf(&p.text, format, args...) }

// ok notes an error, and reports whether there was none.
func (p *page) ok(err error) bool {
	p.faults = append(p.faults, err)
	return err == nil
}

// described returns a description, which the subject must have.
func (p *page) described(subject, description string) string {
	if description == "" {
		p.ok(fmt.Errorf("%s has no description", subject))
	}
	return strings.TrimSpace(description)
}

// cell makes a text fit in a table.
var cell = strings.NewReplacer("\n", " ", "|", `\|`).Replace
