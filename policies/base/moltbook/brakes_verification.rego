# The brake on failed Moltbook verifications. A post or comment counts as failed from its allow, by the mark attempt,
# so a crash hides none. Only the adapter's fact settled, about the write that attempt names, says otherwise.
package writ.rules.brakes

import data.writ.lib

marks contains {"scope": "agent", "name": name, "value": value} if {
	input.action.kind in {"moltbook.post", "moltbook.comment"}
	some name, value in {
		"attempt": {"write": _write, "failures": _failures + 1, "open": object.union(_open, {_write: _expiry})},
		"settled": null,
		"brake:verification": _armed,
	}
}

# An answer need not be to the latest write, so attempt turns to the one that it is for.
marks contains {"scope": "agent", "name": name, "value": value} if {
	input.action.kind == "moltbook.verify"
	some name, value in {
		"attempt": {"write": _write, "failures": _failures, "open": object.remove(_open, [_write])},
		"settled": null,
	}
}

notes contains sprintf("verifications that failed or expired in a row: %d; the brake is at %d", [_failures, _most]) if {
	_failures > 0
}

_write := object.get(input, ["effect", "subjects", "write"], "")

default _most := 1

_most := data.writ.settings.brakes.failed_verifications if is_number(data.writ.settings.brakes.failed_verifications)

_attempt := object.get(input.facts.agent, "attempt", {"write": "", "failures": 0})

_settled := input.facts.agent.settled if input.facts.agent.settled.write == _attempt.write

# A success does not reset the challenges that it overtook: they can still expire after it, and count on the platform.
_failures := count(object.remove(_attempt.open, [_attempt.write])) if {
	_settled.verified == true
} else := _attempt.failures - 1 if {
	_settled.verified == false # it needed no verifying, which is no success
} else := _attempt.failures if {
	is_number(_attempt.failures)
} else := _most

# The writes whose challenge is unanswered and may be running, and until when.
_open[write] := until if {
	some write, until in _attempt.open
	time.parse_rfc3339_ns(until) > lib.now
	not write in _closed
}

_closed contains _settled.write

# A challenge's five minutes, and one for the request that brings it.
_expiry := lib.timestamp(lib.now + time.parse_duration_ns("6m"))

# Lifting removes the brake and leaves the count, so the next attempt arms it again.
default _armed := null

_armed := {"cause": cause} if {
	_failures + 1 >= _most
	cause := sprintf("%d posts or comments in a row were not verified; the platform suspends at 10", [_failures + 1])
}

_released("verification") if _failures < _most

# The write that armed the brake can still be verified.
_passed("verification") if input.action.kind == "moltbook.verify"

# Nobody else sees it, but the platform counts it as a write, and one of those can renew a suspension.
_writing if input.action.kind == "moltbook.mark_read"
