package scaffold

import (
	"archive/zip"
	"cmp"
	"crypto/sha256"
	_ "embed" // for the first edition
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/writ-engine/writ/internal/lazyregexp"
	"github.com/writ-engine/writ/internal/rego/inspect"
	"github.com/writ-engine/writ/internal/rego/load"
)

// The bundle of which the first release gave each project a full copy. It tells the user's changes from the rest.
//
//go:embed edition1.zip
var firstEdition string

const firstSums = ".defaults.sum" // the digests of a full copy's files as Writ wrote them

// The SHA-256 of the first example rule and its test, one after the other.
const firstExampleSum = "2ac7079f9fe734949d6c59efd9ecb377767284115b564b48dca6c1e5b5b299c8"

// convert turns a full copy into the layered bundle that the first edition would have been, for the upgrade to go on
// from. A shipped file that the user changed or deleted is turned off in base.
func (p *Plan) convert() error {
	archive, err := zip.NewReader(strings.NewReader(firstEdition), int64(len(firstEdition)))
	if err != nil {
		return err
	}
	shipped, err := read(archive)
	if err != nil {
		return err
	}
	if err := p.convertSettings(shipped[load.SettingsFile]); err != nil {
		return err
	}
	delete(p.after, firstSums)
	p.replaceExample()
	readsCustom := slices.ContainsFunc(slices.Collect(maps.Values(p.before)), func(text string) bool {
		return strings.Contains(text, "data.settings.custom") && packageLine.MatchString(text)
	})
	for _, name := range slices.Sorted(maps.Keys(p.before)) {
		if path.Ext(name) != ".rego" || shipped[name] != "" {
			continue
		}
		if text := inspect.ReadMerged(p.before[name], readsCustom); text != p.before[name] {
			p.after[name] = text
			p.note(Step{File: name, Change: Update, Why: "it now reads data.writ.settings, which has the defaults too"})
		}
	}
	gone := map[string]bool{}     // by group: whether all of its rules were deleted
	untested := map[string]bool{} // the packages of which a test file, and so perhaps a helper, was deleted
	for _, name := range slices.Sorted(maps.Keys(shipped)) {
		if place := p.placeOf(name); place != "" && name != load.SettingsFile {
			p.move(name, place, shipped[name])
			if all, seen := gone[p.group(place)]; !strings.HasSuffix(name, "_test.rego") {
				gone[p.group(place)] = (all || !seen) && p.before[name] == ""
			} else if p.before[name] == "" {
				untested[packageLine.FindString(shipped[name])] = true
			}
		} else if place == "" && p.before[name] == shipped[name] {
			p.after[name] = p.defaults[name]
		}
	}
	for name := range p.defaults { // what is new, or is a test, goes with the rules that it belongs to
		rule := strings.Replace(name, "_test.rego", ".rego", 1)
		lacksHelpers := rule != name && p.after[name] == "" &&
			(untested[packageLine.FindString(p.defaults[name])] || p.before["fixtures_test.rego"] == "")
		if gone[p.group(name)] || lacksHelpers || p.isOff(rule) && p.after[override(rule)] == "" {
			delete(p.after, name)
			p.after[name+off] = cmp.Or(p.after[name+off], p.defaults[name])
		}
	}
	return nil
}

// replaceExample puts today's example rule in place of the first, which /%61dmin gets past, unless the user changed it.
func (p *Plan) replaceExample() {
	const rule, test = "rules/example.rego", "rules/example_test.rego"
	if fmt.Sprintf("%x", sha256.Sum256([]byte(p.before[rule]+p.before[test]))) == firstExampleSum {
		for _, name := range []string{rule, test} {
			text, _ := starter.ReadFile("starter/policies/" + name) // both are built in
			p.after[name] = string(text)
		}
		p.note(Step{File: rule, Change: Update, Why: "the example now reads the normalised path"})
	}
}

// keepWhole turns off what was split from a file into the add-ons, where the user's version still has those rules.
func (p *Plan) keepWhole(file string) {
	for _, use := range Uses {
		part := path.Join(base, use.Name, path.Base(file))
		head := ruleHead.FindString(p.after[part])
		if head != "" && part != base+file && strings.Contains(p.after[file], head) {
			p.after[part+off] = p.after[part]
			delete(p.after, part)
			p.note(Step{File: part, Change: Keep, Why: "it is off, since " + file + " has your version of its rules"})
		}
	}
}

// placeOf returns where in base a file of the first edition now is, if it is there.
func (p *Plan) placeOf(name string) string {
	if p.defaults[base+name] != "" {
		return base + name
	}
	for _, use := range Uses {
		if place := path.Join(base, use.Name, path.Base(name)); p.defaults[place] != "" {
			return place
		}
	}
	return ""
}

var (
	packageLine = lazyregexp.New(`(?m)^package (\S+?)(?:_test)?$`)
	ruleHead    = lazyregexp.New(`\n\w+ (?:if|contains|:=) `)
)

// group names the files that stand or fall together: an add-on's folder, or else a package.
func (p *Plan) group(name string) string {
	if match := packageLine.FindStringSubmatch(p.defaults[name]); match != nil && path.Dir(name) == base+"rules" {
		return match[1]
	}
	return path.Dir(name)
}

func (p *Plan) move(name, place, shipped string) {
	mine, there := p.before[name]
	ancestor := inspect.ReadMerged(shipped, false)
	delete(p.after, name)
	switch comments, sameCode := inspect.AddedComments(shipped, mine); {
	case !there:
		p.after[place+off] = ancestor
		p.note(Step{File: name, Change: Keep, Why: "you deleted it, so it is off in base"})
	case mine == shipped || sameCode && comments == "" || strings.Contains(p.before[firstSums], sumLine(name, mine)):
		p.after[place] = ancestor
	case path.Ext(name) != ".rego": // a schema, which only editors read
		p.after[place], p.after[name] = shipped, mine
	case sameCode:
		p.after[place], p.after[name] = ancestor, packageLine.FindString(shipped)+"\n\n"+comments
		p.note(Step{File: name, Change: Keep, Why: "your comments stay here, and its rules move to base"})
	default:
		p.after[place+off], p.after[override(place)] = ancestor, inspect.ReadMerged(mine, false)
	}
}
