# METADATA
# title: flow
# description: |
#   An agent that has read untrusted text and private data must not send without a person. Each such read leaves a mark
#   on its run as it is allowed, before its result is known, so no call in parallel can get ahead of it.
package writ.rules.flow

import data.writ.lib

hold contains {
	"rule": "flow.send",
	"message": sprintf("this sends, and the agent has %s", [_history]),
	"hint": "a person approves it; `writ flow clear` ends the marks, as flow.expire_after in settings/data.yaml does",
} if {
	_tainted
	_sends
}

marks contains {"scope": "run", "name": concat(":", ["flow", trait]), "value": _this_read, "ttl": _ttl} if {
	some trait in ["private", "untrusted"]
	trait in _traits
}

notes contains sprintf("each send is held, since it has %s", [_history]) if _tainted

_traits := lib.traits

_traits := {"sends", "untrusted"} if input.action.kind == "http.request"

_sends if "sends" in _traits

# Any other kind can carry data out as soon as it reaches anyone.
_sends if {
	not lib.tool_call
	not lib.local_prompt
	not _local_inspection
	count(input.effect.origins) + count(input.effect.recipients) > 0
}

# It has no prompt in it.
_local_inspection if {
	input.action.kind == "model.inspect"
	lib.local_model_call
}

_tainted if {
	input.facts.run["flow:untrusted"]
	input.facts.run["flow:private"]
}

_history := sprintf("read untrusted text in %s, and private data in %s", [_named("untrusted"), _named("private")])

_named(trait) := sprintf("%s at %s", [read.what, read.at]) if {
	read := input.facts.run[concat(":", ["flow", trait])]
} else := "an earlier call"

_this_read := {"what": concat("", [_name, _subject]), "at": regex.replace(input.now, `\.\d+`, "")}

_name := concat("__", [input.action.params.server, input.action.params.tool]) if {
	lib.tool_call
} else := input.action.kind

# One argument tells the reads of one tool apart.
default _subject := ""

_subject := sprintf("(%q)", [substring(texts[0], 0, 80)]) if {
	texts := array.concat(
		[text.text | some text in _values; regex.match(`(?i)(url|path|command|query)s?(/0)?$`, text.path)],
		[text.text | some text in _values],
	)
}

# The name of an argument is a text too.
_values := [text | some text in input.effect.texts; not endswith(text.path, concat("", ["/", text.text]))]

_ttl := lib.seconds(object.get(data.writ.settings, ["flow", "expire_after"], "24h"))
