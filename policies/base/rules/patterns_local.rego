# Credentials in a tool's call. Code and its docs are full of examples, and a key may have to go into a local file.
package writ.rules.patterns

import data.writ.lib

# An example says that it is one, and has no long run of characters besides.
_only_examples(kind, folded) if {
	_may_be_code
	placeholder := `example|your|placeholder|dummy|redacted|changeme|replace|goes|here|fake|sample|x{5,}|0{8,}|\.\.\.`
	every match in regex.find_all_string_submatch_n(_bounded(kind), folded, -1) {
		value := match[count(match) - 1]
		regex.match(placeholder, value)
		not regex.match(`[a-z0-9]{16}`, regex.replace(value, placeholder, ""))
	}
}

_may_be_code if lib.tool_call

_may_be_code if input.effect.local.body

_examples contains {"path": text.path, "name": name} if {
	"sends" in lib.traits
	some name in _likely_credentials
	some text in _outgoing
	_holds(data.writ.settings.patterns.credentials[name], text.folded)
}

_leaving_examples contains {
	"rule": "patterns.credential",
	"message": sprintf("the text at %q would leave with what looks like an example of a key (%s)", [hit.path, hit.name]),
	"hint": "take it out; if it is none, change patterns.credentials in settings/data.yaml",
} if {
	some hit in _found.examples
}

# Policy and the person see a marker in place of the credential. In a command or a patch, one for several words could
# hide another command or file.
_stays_here(hit) if {
	input.effect.verbatim
	hit in _found.markers
	startswith(hit.path, "/")
	not _could_hide(hit)
}

_could_hide(hit) if {
	regex.match(`^/arguments/(command|input|patch)`, hit.path)
	pattern := regex.replace(data.writ.settings.patterns.credentials[hit.name].pattern, `^.*\(\?P<match>`, "")
	regex.match(`\\[sSWDP]|\[\^|(^|[^\\])\.[*+?{]| `, pattern)
}

# An edit that only takes a key out, or a search for one, puts it nowhere.
_taken_out(hit) if regex.match(`(?i)/old_?(string|str|text)$`, hit.path)

_taken_out(_) if {
	not lib.shell_call
	lib.traits & {"writes", "sends"} == set()
}

_taken_out(hit) if {
	some text in _texts
	text.path == hit.path
	regex.match(`^\s*\*\*\* begin patch`, text.folded)
	not regex.match(`(?m)^[^- ].*\[credential:`, text.folded)
}
