# METADATA
# title: writ
# description: |
#   The entry point. It gathers what the packages under writ.rules say, and holds no rule of its own:
#   deny beats hold, hold beats allow, and nothing is allowed without a grant.
package writ

import data.writ.lib
import data.writ.rules

# METADATA
# description: What the engine must read from the ledger before it asks for a decision.
# entrypoint: true
needs := {
	"counters": {counter | some counter in rules[_].counters},
	"parties": {party | some party in rules[_].parties},
}

# METADATA
# description: The answer to one action.
# entrypoint: true
decision := object.union(_verdict, {
	"redact": {edit | some edit in rules[_].redact},
	"tier": rules.autonomy.tier,
	"counts": rules.autonomy.counts,
})

# METADATA
# description: The credentials to replace in any text before it is stored.
# entrypoint: true
mask := {"redact": rules.patterns.masks}

# METADATA
# description: What `writ status` shows of one agent.
# entrypoint: true
status := object.union(rules.autonomy.progress, {
	"limits": rules.limits.quotas,
	"brakes": {brake | some brake in rules.brakes.engaged},
	"notes": {note | some note in rules[_].notes},
})

# METADATA
# description: |
#   Each package's work on long texts. The engine evaluates it once, before it locks the ledger,
#   when the input has only action and effect.
# entrypoint: true
scan := {family: found | found := rules[family].scan}

# METADATA
# description: What the settings say of a tool. Its adapter asks this, when the input has only action and effect.local.
# entrypoint: true
tool := {"traits": lib.traits, "recipients": lib.recipient_arguments}

# METADATA
# description: A hold rule applies that no approval covers.
waits if {
	count(_holds) > 0
	not _approved
}

_denials contains reason if some reason in rules[_].deny

_holds contains reason if some reason in rules[_].hold

_approved if {
	input.approval.state == "approved"
	every reason in _holds {
		reason.rule in input.approval.rules
	}
}

default _verdict := {"verdict": "deny", "reasons": [{
	"rule": "grants.none",
	"message": "no rule grants this action",
	"hint": "restore base/rules/grants.rego with `writ policy upgrade --write`",
}]}

_verdict := object.union({"verdict": "deny", "reasons": _denials}, _retry) if {
	count(_denials) > 0
} else := {"verdict": "hold", "reasons": _holds, "hold_for": _hold_for, "marks": _marks} if {
	rules.grants.granted
	waits
} else := {"verdict": "allow", "reasons": [], "marks": _marks, "private": _private} if {
	rules.grants.granted
	not waits
}

_hold_for := lib.seconds(data.writ.settings.holds.expire_after)

default _retry := {}

_retry := {"retry_at": lib.timestamp(max(times))} if {
	times := [time.parse_rfc3339_ns(reason.retry_at) | some reason in _denials]
	count(times) == count(_denials)
}

# Those of a hold are set only if a host asks about it.
_marks contains mark if some mark in rules[_].marks

_private contains origin if some origin in rules.domains.private
