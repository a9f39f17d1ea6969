package writ.lib

# METADATA
# description: |
#   How far `enforcement` can relax a rule or a family: to hold, or with deny not at all. Writ refuses a setting that
#   names one of these and asks for less. The setting of a whole family stops there.
floors := {
	"engine": "deny",
	"grants": "deny",
	"patterns.credential": "deny",
	"patterns.held_credential": "deny",
	"domains.model_unknown": "deny",
	"domains.user_info": "deny",
	"domains.origin": "hold",
	"domains.route": "hold",
	"domains.ambiguous_path": "hold",
	"domains.cloud_model": "hold",
	"contacts.blocked": "hold",
	"autonomy.rejected": "hold",
}

# METADATA
# description: |
#   What a reason comes to under `enforcement`: watch, hold or deny. Its rule is written as one of those, and a warn
#   rule as watch.
enforced(reason, written) := _modes[max([_strictness[mode], min([_strictness[written], _floor(reason.rule)])])] if {
	count(enforcement) > 0
	mode := _setting([reason.rule, _family(reason.rule)])
} else := written

# METADATA
# description: The entries of `enforcement` that apply to this agent. Its own entry for a family hides the common ones.
enforcement := object.union(
	{name: mode | some name, mode in data.writ.settings.enforcement; not _own_enforcement[_family(name)]},
	_own_enforcement,
)

default _own_enforcement := {}

_own_enforcement := data.writ.settings.agents[input.agent.name].enforcement

_setting(names) := [enforcement[name] | some name in names][0]

_family(rule) := split(rule, ".")[0]

_modes := ["watch", "hold", "deny"]

_strictness := {"watch": 0, "hold": 1, "deny": 2}

# Whoever only comes back for the answer to a hold gets it, and is not held again.
_floor(rule) := _strictness.deny if {
	rule == "autonomy.rejected"
	input.approval.retried
} else := max([_strictness[object.get(floors, name, "watch")] | some name in [rule, _family(rule)]])
