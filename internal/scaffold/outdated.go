package scaffold

import (
	"strconv"
	"strings"

	"github.com/writ-engine/writ/internal/lazyregexp"
)

// fixes says what each edition of the default rules protects against that the one before did not. The first edition has
// no edition.rego.
var fixes = map[int][]string{
	2: {
		"a write whose outcome is unknown is held when it is proposed again",
		"a URL whose path servers read in two ways is denied",
		"a blocked address in any argument of a tool is denied, and arguments named like recipients are gated",
		"a tool that requires a user is held",
		"what cannot be taken back is asked about, and so are key files and writes outside the project",
		"each part of a command is judged by itself, so ordinary ones pass",
		"OpenClaw cannot turn Writ off, and no tool can move a folder with Writ's files",
		"a sandbox starts as having read private data, and its deletions and releases are asked about",
		"asking a local server about its model is no send",
		"the owner's mail waits at a limit, and is not closed",
		"a keyword in a subject does not stop the reply",
		"a reply may repeat the owner's link, and is held if it cites a search result",
	},
}

var editionRule = lazyregexp.New(`(?m)^edition := (\d+)$`)

// The condition of the first example rule, which /%61dmin gets past. That file is the user's, so no upgrade writes it.
const firstExample = "regex.match(`(?i)^[^/]*//[^/]*/admin([/?#]|$)`, input.action.params.url)"

// lackedFixes says nothing of a bundle that has none of the default rules.
func lackedFixes(files map[string]string) (lacking []string) {
	if files["rules/grants.rego"]+files[base+"rules/grants.rego"] == "" {
		return nil
	}
	edition := 1
	if match := editionRule.FindStringSubmatch(files[base+"edition.rego"]); match != nil {
		edition, _ = strconv.Atoi(match[1]) // it is a number
	}
	for edition++; fixes[edition] != nil; edition++ {
		lacking = append(lacking, fixes[edition]...)
	}
	return lacking
}

// Outdated says, in a sentence each, which fixes a bundle's files lack and how to get them.
func Outdated(files map[string]string) (advice []string) {
	if lacking := lackedFixes(files); lacking != nil {
		advice = append(advice, "This copy of the default rules is old: run `writ policy upgrade --write`, and build the "+
			"bundle again if it is an archive. It lacks these fixes: "+strings.Join(lacking, "; ")+".")
	}
	if strings.Contains(files["rules/example.rego"], firstExample) {
		advice = append(advice, "rules/example.rego reads params.url, which an agent can spell in many ways: write "+
			"regex.match(`(?i)^/admin(/|$)`, input.effect.url.path) there, and give its test an effect.url.path.")
	}
	return advice
}
