# This file has what holds for every request and for the account. moltbook_write.rego has what may be published.

# METADATA
# title: moltbook
# description: |
#   The gates on Moltbook. One run answers one item: `moltbook.read` observes a post or comment, and only then may the
#   run comment or vote on it. The rates are under `limits` in the settings.
package writ.rules.moltbook

import data.writ.lib

# METADATA
# description: Without this, grants.add_on denies the kinds of this family.
add_on := "moltbook"

# METADATA
# title: moltbook.id
# description: |
#   Denies a `post_id`, `comment_id`, `parent_id` or `submolt` that has anything but letters, digits, `_` and `-`.
deny contains {
	"rule": "moltbook.id",
	"message": sprintf("%s may hold only letters, digits, _ and -", [field]),
	"hint": "skip this item; no setting allows it",
} if {
	_ours
	some field in ["post_id", "comment_id", "parent_id", "submolt"]
	some id in object.filter(_params, [field])
	not _sound(id)
}

# METADATA
# title: moltbook.register
# description: Denies a registration by any agent but `operator`.
deny contains {
	"rule": "moltbook.register",
	"message": "only a person makes an account",
	"hint": "run `writ moltbook register`; no setting allows it",
} if {
	input.action.kind == "moltbook.register"
	not lib.operator
}

# METADATA
# title: moltbook.account
# description: |
#   Denies a post, comment or vote until the platform has named the account and said that it is claimed. The work is
#   deferred.
deny contains {
	"rule": "moltbook.account",
	"message": "the platform has not said that the account is claimed, and what its name is",
	"hint": "`writ moltbook status` asks it, and prints the claim link",
	"retry_at": lib.soon,
} if {
	_speaking
	not _claimed
}

# METADATA
# title: moltbook.wait
# description: |
#   Denies the reads, the writes or the one kind for which the platform has asked for a pause. The work is deferred to
#   its end.
deny contains {
	"rule": "moltbook.wait",
	"message": sprintf("the platform asked for a pause in %s", [what]),
	"hint": "wait; no setting shortens it",
	"retry_at": until,
} if {
	some what in _paused_by
	until := _waits[what]
}

# METADATA
# description: A limit can name this in its unless. An account of unknown age is new.
conditions contains "moltbook.established" if {
	lib.now - time.parse_rfc3339_ns(_account.created) >= time.parse_duration_ns(data.writ.settings.moltbook.new_for)
}

notes contains sprintf("the platform wants no %s before %s", [what, until]) if some what, until in _waits

_ours if startswith(input.action.kind, "moltbook.")

_params := input.action.params

_account := input.facts.agent

_sound(id) if {
	is_string(id)
	regex.match(`^[A-Za-z0-9_-]+$`, id)
}

_claimed if {
	_account.claimed == true
	is_string(_account.name)
	_account.name != ""
}

_waits[trim_prefix(fact, "wait:")] := until if {
	some fact, until in _account
	startswith(fact, "wait:")
	time.parse_rfc3339_ns(until) > lib.now
}

_paused_by contains input.action.kind if _ours

_paused_by contains "writes" if _speaking

_paused_by contains "writes" if input.action.kind == "moltbook.mark_read"

_paused_by contains "reads" if {
	_ours
	not input.effect.writes
	input.action.kind != "moltbook.mark_read"
}
