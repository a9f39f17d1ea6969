# METADATA
# title: limits
# description: |
#   Sliding windows per agent, sender, recipient, thread, counterpart or message, on counts or on sums. Each try of an
#   allowed action is charged, unless it sent nothing, and each agent has its own counters.
package writ.rules.limits

import data.writ.lib

# METADATA
# title: limits.NAME
# scope: rule
# description: |
#   Denies an action that does not fit the limit of that name. The work is deferred to `retry_at`, unless the limit has
#   `closes: true`. A limit with `sum` also denies an action that has no number from 0 to 1e12 there.
deny contains object.union(reason, _retry(limit, counter.key)) if {
	some [name, counter] in _meters
	not _fits(counter)

	limit := data.writ.settings.limits[name]
	not _waived(limit)
	reason := {
		"rule": concat(".", ["limits", name]),
		"message": sprintf("over the limit of %v in %s per %s", [limit.max, limit.window, limit.per]),
		"hint": sprintf("raise limits.%s.max in settings/data.yaml", [name]),
		"limit": name,
	}
}

deny contains {
	"rule": concat(".", ["limits", name]),
	"message": sprintf("this limit adds up params.%s, which is not a number from 0 to 1e12", [limit.sum]),
	"hint": sprintf("give the action that number, or change limits.%s.sum in settings/data.yaml", [name]),
} if {
	some name, limit in _applying
	not _amount(limit)
}

counters contains counter if some [_, counter] in _meters

# METADATA
# description: The limits that can apply to the agent, for `writ status`.
quotas := [quota |
	some name, limit in data.writ.settings.limits
	_concerns_agent(limit)
	_granted_any(limit)
	not _waived(limit)
	quota := {
		"name": name,
		"per": limit.per,
		"max": limit.max,
		"window": lib.seconds(limit.window),
		"prefix": _key(name, ""),
	}
]

_applying[name] := limit if {
	index := _index # regal ignore:pointless-reassignment
	some entry in _kind_entries
	some agent in [input.agent.name, null]
	some name in index[entry][agent]
	limit := data.writ.settings.limits[name]
}

# The limits by each entry of their kinds and each of their agents, or null for all. It reads no input, so the engine
# works it out once if it is read whole, and a limit that does not apply costs nothing.
_index[entry][agent] contains name if {
	some name, limit in data.writ.settings.limits
	some entry in limit.kinds
	some agent in object.get(limit, "agents", [null])
}

# The entries that cover the action: its kind, and each family that has it.
_kind_entries := {input.action.kind} | {concat(".", array.concat(array.slice(words, 0, i), ["*"])) |
	words := split(input.action.kind, ".")
	some i, _ in words
}

_concerns_agent(limit) if input.agent.name in object.get(limit, "agents", [input.agent.name])

# A waived limit is still charged, so it holds at once if its condition ends. A misspelt condition waives nothing.
_waived(limit) if limit.unless in data.writ.rules[_].conditions

_granted_any(limit) if {
	some kind in limit.kinds
	some grant in lib.agent.kinds
	_overlap(kind, grant)
}

_overlap(a, b) if lib.includes(a, b)

_overlap(a, b) if lib.includes(b, a)

_meters contains [name, counter] if {
	some name, limit in _applying
	some bucket in object.get(_buckets, limit.per, [""])
	counter := {"key": _key(name, bucket), "window": lib.seconds(limit.window), "amount": _amount(limit), "max": limit.max}
}

_key(name, bucket) := sprintf("limits.%s %q %s", [name, input.agent.name, bucket])

# Actions that have no sender, recipient, thread or message share one bucket, and so are limited too.
_buckets.sender := [input.facts.run.sender]

_buckets.thread := [input.effect.subjects.thread]

_buckets.message := [input.facts.run.admitted.ref]

_buckets.recipient := input.effect.recipients if count(input.effect.recipients) > 0

_buckets.counterpart := [concat(" in ", [party, thread]) | some party in input.effect.recipients] if {
	count(input.effect.recipients) > 0
	thread := input.effect.subjects.thread
}

_amount(limit) := 1 if not limit.sum

_amount(limit) := amount if {
	amount := object.get(_amounts, split(limit.sum, "."), null)
	is_number(amount)
	amount >= 0
	amount <= 1e12
}

# The model's adapter counts the tokens of a prompt. An inspection has none.
_amounts := object.union(input.action.params, {"tokens": object.get(input.effect, ["local", "tokens"], 0)}) if {
	lib.model_call
} else := input.action.params

# In millionths, as the ledger counts, so that 0.1 and 0.2 fit in 0.3.
_fits(counter) if {
	round(input.usage[counter.key].used * 1e6) + round(counter.amount * 1e6) <= round(counter.max * 1e6)
}

_retry(limit, key) := {"retry_at": input.usage[key].retry_at} if {
	not _closes(limit)
} else := {}

_closes(limit) if {
	limit.closes
	not _always_waits
}

# An add-on may say that this holds for some of its actions.
default _always_waits := false
