# METADATA
# title: grants
# description: The kinds that each agent may use. An agent or a kind that is not listed is denied.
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

deny contains {
	"rule": "grants.agent",
	"message": sprintf("the agent %q is not listed", [input.agent.name]),
	"hint": "add it under agents in settings/data.yaml",
} if {
	not lib.agent
}

deny contains {
	"rule": "grants.kind",
	"message": sprintf("the agent %q may not use %s", [input.agent.name, input.action.kind]),
	"hint": sprintf("add the kind to agents.%s.kinds in settings/data.yaml", [input.agent.name]),
} if {
	lib.agent
	not granted
}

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
deny contains {
	"rule": "grants.notice",
	"message": "only Writ itself sends notices",
	"hint": "leave it to `writ run` or `writ serve`; no setting allows it",
} if {
	lib.notice
	not lib.operator
}

# The other families look for faults in these lists, and would find none in a list that is not there.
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
	every field in ["origins", "recipients", "texts", "links", "credentials"] {
		is_array(input.effect[field])
	}
}
