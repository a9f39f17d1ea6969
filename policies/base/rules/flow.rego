# METADATA
# title: flow
# description: |
#   An agent that has read untrusted text and private data must not send without a person. Each such read leaves a mark
#   on its run as it is allowed, before its result is known, so no call in parallel can get ahead of it.
#
#   The destination of a request is its origin. Those of a tool are its recipients, its `channel` or `room`, the origins
#   of its links, and the tool itself. The tool is left out if its entry names `recipients`, or if it is listed and its
#   name says that it delivers to those or fetches its `url`. It is trusted if its server's origin is. `curl`, `ssh` and
#   their like have the hosts that they name, unless an option or a variable could lead elsewhere. Any other command
#   that sends has no known destination, and so is held.
package writ.rules.flow

import data.writ.lib

# METADATA
# title: flow.send
# description: |
#   Holds each send, at every tier, of a run that has read both untrusted text and private data, unless every
#   destination is in `flow.trusted`. One command that both reads and sends is held after untrusted text alone.
hold contains {
	"rule": "flow.send",
	"message": sprintf("this sends%s, and the agent has %s", [_to, _history]),
	"hint": "a person approves it, or adds the destination to flow.trusted; `writ flow clear` ends the marks",
} if {
	_tainted
	_sends
	not _only_to_trusted
}

marks contains {"scope": "run", "name": concat(":", ["flow", trait]), "value": _this_read, "ttl": _ttl} if {
	some trait in ["private", "untrusted"]
	trait in lib.action_traits
}

notes contains sprintf("each send is held, since it has %s", [_history]) if _tainted

_only_to_trusted if {
	count(lib.destinations) > 0
	_untrusted_destinations == []
}

_untrusted_destinations := [substring(destination, 0, 100) |
	some destination in lib.destinations
	not lib.trusted(destination)
]

default _to := ""

_to := concat("", [" to ", concat(", ", array.slice(named, 0, 3))]) if {
	named := [destination | some destination in _untrusted_destinations; not startswith(destination, `"`)]
	count(named) > 0
}

_sends if "sends" in lib.action_traits

# Any other kind can carry data out as soon as it reaches anyone.
_sends if {
	not lib.action_traits
	not lib.own_model_call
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

# A program in a sandbox can read its working directory without asking.
_tainted if {
	input.facts.run["flow:untrusted"]
	input.agent.sandboxed
}

# One command can read and send.
_tainted if {
	input.facts.run["flow:untrusted"]
	lib.shell_call
	"private" in lib.traits
}

_history := sprintf("read untrusted text in %s, and private data in %s", [
	_named(input.facts.run["flow:untrusted"]),
	_private_source,
])

default _private_source := "this command"

_private_source := _named(input.facts.run["flow:private"]) if {
	input.facts.run["flow:private"]
} else := "its working directory" if {
	input.agent.sandboxed
}

_named(read) := sprintf("%s at %s", [read.what, read.at]) if {
	read.what
} else := "an earlier call"

_this_read := {"what": concat("", [_name, lib.subject]), "at": _this_second}

_this_second := regex.replace(input.now, `\.\d+`, "")

_name := lib.tool_name if {
	lib.tool_call
} else := input.action.kind

# A sandbox's home outlasts any conversation, and so do its marks.
_ttl := 0 if {
	input.agent.sandboxed
} else := max([_usual_ttl, lib.seconds("8d")]) if {
	input.facts.run.task # its model keeps all that it has read, for as long as a task may wait
} else := _usual_ttl

_usual_ttl := lib.seconds(object.get(data.writ.settings, ["flow", "expire_after"], "24h"))
