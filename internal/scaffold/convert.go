package scaffold

import (
	"archive/zip"
	"cmp"
	_ "embed" // for the first edition
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/writ-engine/writ/internal/rego/inspect"
	"github.com/writ-engine/writ/internal/rego/load"
)

// The bundle of which the first release gave each project a full copy. It tells the user's changes from the rest.
//
//go:embed edition1.zip
var firstEdition string

const firstSums = ".defaults.sum" // the digests of a full copy's files as Writ wrote them

// Rules read the merged settings. A test that replaces one setting must do so in the user's layer.
var settingsRef = regexp.MustCompile(`(\bwith\s+data\.settings[.\[])|\bdata\.settings\b`)

func readMerged(source string) string {
	return settingsRef.ReplaceAllStringFunc(source, func(ref string) string {
		if strings.HasPrefix(ref, "with") {
			return ref
		}
		return "data.writ.settings"
	})
}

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
	delete(p.after, firstSums)
	for _, name := range slices.Sorted(maps.Keys(p.before)) {
		if text := p.before[name]; path.Ext(name) == ".rego" && readMerged(text) != text {
			p.after[name] = readMerged(text)
			if shipped[name] == "" {
				p.note(Step{File: name, Change: Update, Why: "it now reads data.writ.settings, which has the defaults too"})
			}
		}
	}
	gone := map[string]bool{} // by group: whether all of its rules were deleted
	for _, name := range slices.Sorted(maps.Keys(shipped)) {
		if place := p.placeOf(name); place != "" && name != load.SettingsFile {
			p.move(name, place, shipped[name])
			if all, seen := gone[p.group(place)]; !strings.HasSuffix(name, "_test.rego") {
				gone[p.group(place)] = (all || !seen) && p.before[name] == ""
			}
		} else if place == "" && p.before[name] == shipped[name] {
			p.after[name] = p.defaults[name]
		}
	}
	for name := range p.defaults { // what is new, or is a test, goes with the rules that it belongs to
		rule := strings.Replace(name, "_test.rego", ".rego", 1)
		if gone[p.group(name)] || p.isOff(rule) && p.after[override(rule)] == "" {
			delete(p.after, name)
			p.after[name+off] = cmp.Or(p.after[name+off], p.defaults[name])
		}
	}
	return p.convertSettings(shipped[load.SettingsFile])
}

// placeOf returns where in base a file of the first edition now is, if it is there.
func (p *Plan) placeOf(name string) string {
	for _, place := range []string{name, "mail/" + path.Base(name), "moltbook/" + path.Base(name)} {
		if p.defaults[base+place] != "" {
			return base + place
		}
	}
	return ""
}

var packageLine = regexp.MustCompile(`(?m)^package (\S+?)(?:_test)?$`)

// group names the files that stand or fall together: an add-on's folder, or else a package.
func (p *Plan) group(name string) string {
	if match := packageLine.FindStringSubmatch(p.defaults[name]); match != nil && path.Dir(name) == base+"rules" {
		return match[1]
	}
	return path.Dir(name)
}

func (p *Plan) move(name, place, shipped string) {
	mine, there := p.before[name]
	delete(p.after, name)
	switch comments, sameCode := inspect.AddedComments(shipped, mine); {
	case !there:
		p.after[place+off] = readMerged(shipped)
		p.note(Step{File: name, Change: Keep, Why: "you deleted it, so it is off in base"})
	case mine == shipped || sameCode && comments == "" || strings.Contains(p.before[firstSums], sumLine(name, mine)):
		p.after[place] = readMerged(shipped)
	case path.Ext(name) != ".rego": // a schema, which only editors read
		p.after[place], p.after[name] = shipped, mine
	case sameCode:
		p.after[place], p.after[name] = readMerged(shipped), packageLine.FindString(shipped)+"\n\n"+comments
		p.note(Step{File: name, Change: Keep, Why: "your comments stay here, and its rules move to base"})
	default:
		p.after[place+off], p.after[override(place)] = readMerged(shipped), readMerged(mine)
	}
}
