# METADATA
# title: brakes
# description: |
#   A brake stops all of one agent's writing until `writ resume --brake NAME` lifts it. Reads go on. It is a fact about
#   the agent, named `brake:NAME`, with a cause. An adapter sets one when a service turns the account away, and a rule
#   can set one as a mark. The agent `operator` is never braked.
package writ.rules.brakes

import data.writ.lib

# It can be lifted at any moment, so work is only put off.
#
# METADATA
# title: brakes.NAME
# description: |
#   Denies each write of an agent that has the brake of that name, and defers the work. `brakes.suspension` is set when
#   Moltbook says that the account is suspended, and `brakes.key` when it refuses the key. `brakes.verification` is set
#   after `brakes.failed_verifications` posts or comments in a row were not verified, though an open challenge may still
#   be answered.
deny contains {
	"rule": concat(".", ["brakes", brake.name]),
	"message": brake.cause,
	"hint": sprintf("see to the cause, then run `writ resume --brake %s`", [brake.name]),
	"retry_at": lib.soon,
} if {
	_writing
	not lib.operator
	some brake in engaged
	not _passed(brake.name)
}

# METADATA
# description: The brakes that are on, for `writ status`.
engaged contains {"name": name, "cause": _cause(value)} if {
	some fact, value in input.facts.agent
	startswith(fact, "brake:")
	name := trim_prefix(fact, "brake:")
	not _released(name)
}

_cause(value) := value.cause if {
	is_string(value.cause)
	value.cause != ""
} else := "a brake is on"

_writing if lib.writes

# An add-on may say that a brake of its own has ended by itself, or lets this action through.
default _released(_) := false # regal ignore:argument-always-wildcard

default _passed(_) := false # regal ignore:argument-always-wildcard
