# METADATA
# title: grants
# description: |
#   The kinds that each agent may use. An agent or a kind that is not listed is denied.
#
#   A person's own commands, such as `writ doctor` and `writ login`, act as the agent `operator`. They have
#   `oauth.login`, and every kind and origin that some other agent has. The entry `agents.operator` is only for notices.
package writ.rules.grants

import data.writ.lib

# METADATA
# description: Nothing is allowed or held without this.
# scope: document
granted if lib.covers(lib.agent.kinds)

# These only put the two ends of a task in the record.
granted if {
	input.action.kind in {"task.start", "task.end"}
	lib.agent
}

# METADATA
# title: grants.agent
# description: Denies every action of an agent that is not listed under `agents`.
deny contains {
	"rule": "grants.agent",
	"message": sprintf("the agent %q is not listed", [input.agent.name]),
	"hint": "add it under agents in settings/data.yaml",
} if {
	not lib.agent
}

# METADATA
# title: grants.kind
# description: Denies a kind that is not in `agents.NAME.kinds`.
deny contains {
	"rule": "grants.kind",
	"message": sprintf("the agent %q may not use %s", [input.agent.name, input.action.kind]),
	"hint": sprintf("add the kind to agents.%s.kinds in settings/data.yaml", [input.agent.name]),
} if {
	lib.agent
	not granted
}

# METADATA
# title: grants.add_on
# description: |
#   Denies a kind of a family in `add_ons`, such as `mail.*`, while that family's rules are not in the bundle.
deny contains {
	"rule": "grants.add_on",
	"message": sprintf("the rules for %s.* are not in the bundle", [family]),
	"hint": sprintf("restore the folder base/%s with `writ policy upgrade --write`", [family]),
} if {
	some family in data.writ.settings.add_ons
	startswith(input.action.kind, concat("", [family, "."]))
	not family in _add_ons
}

# The owner takes a notice for Writ's own word, so not even a grant of * lets an agent write one.
#
# METADATA
# title: grants.notice
# description: Denies `notice.send` to every agent but `operator`, even with a grant of `*`.
deny contains {
	"rule": "grants.notice",
	"message": "only Writ itself sends notices",
	"hint": "leave it to `writ run` or `writ serve`; no setting allows it",
} if {
	lib.notice
	not lib.operator
}

# The other families look for faults in these lists, and would find none in a list that is not there.
#
# METADATA
# title: grants.undescribed
# description: Denies an action whose policy input lacks a part of the effect.
deny contains {
	"rule": "grants.undescribed",
	"message": "the input does not say what the action would do",
	"hint": "give the whole effect, as in schemas/input/schema.json; no setting allows it",
} if {
	not _described
}

_add_ons contains data.writ.rules[_].add_on

_described if {
	is_boolean(input.effect.writes)
	is_array(input.effect.origins)
	is_array(input.effect.recipients)
	is_array(input.effect.texts)
	is_array(input.effect.links)
	is_array(input.effect.credentials)
}
