package reference

import (
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/writ-engine/writ/policies"
)

var (
	metadata    = regexp.MustCompile(`(?m)^# METADATA\n((?:#.*\n)+)(package writ\.rules\.)?`)
	commentMark = regexp.MustCompile(`(?m)^# ?`)
	ruleName    = regexp.MustCompile(`"rule": "(\w+\.\w+)"`)
	familyName  = regexp.MustCompile(`^[a-z]+`)
)

// A family is the rules whose names begin alike, with what their packages say of them.
type family struct{ about, rows string }

// rulesPage has each METADATA whose title is a rule's name, under that of its package.
func rulesPage(p *page) {
	p.printf("%s", Heading("The default rules", "the rules' METADATA"))
	p.printf("\nDeny beats hold, and hold beats allow. The names that a rule mentions are [settings](settings.md). " +
		"[Concepts](../concepts.md#when-the-engine-denies) has the engine's own denials.\n")
	families, described := map[string]family{}, map[string]bool{}
	var named []string
	for _, file := range p.ruleFiles() {
		source, err := fs.ReadFile(policies.FS(), file)
		p.ok(err)
		for _, match := range ruleName.FindAllSubmatch(source, -1) {
			named = append(named, string(match[1]))
		}
		for _, match := range metadata.FindAllSubmatch(source, -1) {
			var m struct{ Title, Description string }
			p.ok(yaml.Unmarshal(commentMark.ReplaceAll(match[1], nil), &m))
			name := familyName.FindString(m.Title)
			f := families[name]
			switch {
			case len(match[2]) > 0:
				f.about += "\n" + p.described(m.Title, m.Description) + "\n"
			case strings.Contains(m.Title, "."):
				f.rows += fmt.Sprintf("| [%s](../../policies/%s) | %s |\n", m.Title, file,
					cell(p.described(m.Title, m.Description)))
				for title := range strings.SplitSeq(m.Title, ", ") {
					described[title] = true
				}
			default:
				continue
			}
			families[name] = f
		}
	}
	for _, name := range slices.Sorted(maps.Keys(families)) {
		p.printf("\n## %s\n%s\n| Rule | What it does |\n|---|---|\n%s", name, families[name].about, families[name].rows)
	}
	for _, name := range named {
		if !described[name] {
			p.ok(fmt.Errorf("the rule %s has no METADATA with that title", name))
		}
	}
}

// ruleFiles returns the default bundle's Rego, without the tests.
func (p *page) ruleFiles() []string {
	families, err := fs.Glob(policies.FS(), "base/*/*.rego")
	p.ok(err)
	isTest := func(file string) bool { return strings.HasSuffix(file, "_test.rego") }
	return append(slices.DeleteFunc(families, isTest), "base/main.rego")
}
