# METADATA
# title: autonomy
# description: |
#   Which tier an agent acts at, what that tier holds, and what a person has rejected.
#
#   An agent acts at the lower of the tier that it asks for and the tier that it has earned under `autonomy.earn`. Each
#   earned tier also needs 80% of the last 20 reviews to have been approved unedited, so rejections can put an agent
#   back at `approve`. Moltbook's votes and answers to challenges count toward no tier. The agent `operator` acts at
#   `auto`.
package writ.rules.autonomy

import data.writ.lib

# METADATA
# title: autonomy.approve
# description: Holds each write at the tier `approve`, except the answer to an open Moltbook challenge.
hold contains {
	"rule": "autonomy.approve",
	"message": "at the tier approve, a person approves each write",
	"hint": "see `writ approvals review` or the console; `writ status` shows what the next tier needs (autonomy.earn)",
} if {
	lib.writes
	tier == "approve"
	not _needs_no_approval
}

# METADATA
# title: autonomy.rejected
# description: Denies bytes that a person has rejected, under any key, until their hold would have expired.
deny contains {
	"rule": "autonomy.rejected",
	"message": sprintf("a person rejected these bytes in hold %s", [_rejection]),
	"hint": "propose something else; the rejection ends with the hold (holds.expire_after in settings/data.yaml)",
} if {
	_rejection
}

_rejection := object.get(input.approval, "id", "") if {
	input.approval.state == "rejected"
} else := input.approval.rejected_in

# The entry point denies for this reason what it would otherwise hold.

# METADATA
# title: autonomy.queue_full
# description: Denies a new hold while the agent has `holds.max_pending` of them. The work is deferred.
full_queue := object.union(reason, _room_at) if {
	not _has_room
	reason := {
		"rule": "autonomy.queue_full",
		"message": "too many holds of this agent are waiting already",
		"hint": "review them with `writ approvals`, or raise holds.max_pending in settings/data.yaml",
	}
}

# An add-on may say that these two hold for some of its kinds.
default _needs_no_approval := false

default _shows_no_judgement := false

_has_room if input.approval.state == "pending"

_has_room if data.writ.settings.holds.max_pending - input.approval.waiting > 0

default _room_at := {}

# A review can make room at any moment.
_room_at := {"retry_at": lib.timestamp(min([expiry, lib.now + time.parse_duration_ns("5m")]))} if {
	expiry := time.parse_rfc3339_ns(input.approval.first_expiry)
}

# METADATA
# description: The lower of the tier asked for and the tier earned. A person's own commands are never held.
# scope: document
default tier := "approve"

tier := "auto" if {
	lib.operator
} else := _tiers[min([_rank[input.agent.tier], _rank[_earned]])]

# METADATA
# description: |
#   The action counts toward the next tier. A person's own words show nothing of the agent's judgement.
# scope: document
default counts := false

counts if {
	lib.writes == true
	not _shows_no_judgement
	not lib.edited
}

# METADATA
# description: Where the agent stands, for `writ status`.
progress := {"tier": tier, "earned": _earned, "next": _next[_earned], "missing": _missing, "progress": _share}

_tiers := ["approve", "guarded", "auto"]

_rank := {"approve": 0, "guarded": 1, "auto": 2}

_next := {"approve": "guarded", "guarded": "auto", "auto": ""}

default _earned := "approve"

_earned := "auto" if {
	_must_earn == false
} else := "auto" if {
	_closed(_to_guarded)
	_closed(_to_auto)
} else := "guarded" if {
	_closed(_to_guarded)
}

_must_earn := own if {
	own := lib.agent.must_earn
} else := data.writ.settings.autonomy.must_earn

_earn := object.union(
	{"guarded": {"approvals": 10, "after": "12h"}, "auto": {"actions": 50, "after": "24h"}},
	object.get(data.writ.settings, ["autonomy", "earn"], {}),
)

_record := input.agent.record

# The gaps between the record and each tier. If a fact is missing they are undefined, and so never closed.
_to_guarded := {
	"count": _earn.guarded.approvals - _record.approvals.count,
	"time": _time_left(_record.approvals, _earn.guarded.after),
	"reviews": (_record.recent_reviews * 4) - (_record.recent_approved * 5),
}

_to_auto := {
	"count": _earn.auto.actions - _record.actions.guarded.count,
	"time": _time_left(_record.actions.guarded, _earn.auto.after),
}

_closed(gaps) if max({gap | some gap in gaps}) <= 0

# How far along the way to the next tier the agent is, by whichever condition lags most.
default _share := 0

_share := _lesser_share(_to_guarded, _earn.guarded.approvals, _earn.guarded.after) if {
	_earned == "approve"
} else := _lesser_share(_to_auto, _earn.auto.actions, _earn.auto.after) if {
	_earned == "guarded"
} else := 1 if {
	_earned == "auto"
}

_lesser_share(gaps, amount, span) := 1 - max([
	0,
	gaps.count / max([1, amount]),
	gaps.time / max([1, time.parse_duration_ns(span)]),
	object.get(gaps, "reviews", 0) / max([1, _record.recent_reviews * 4]),
])

_time_left(tally, span) := time.parse_duration_ns(span) - passed if {
	passed := lib.now - time.parse_rfc3339_ns(object.get(tally, "since", input.now))
}

_missing contains sprintf("%d more approved writes", [_to_guarded.count]) if {
	_earned == "approve"
	_to_guarded.count > 0
}

_missing contains sprintf("%s more from the first approval", [_clock(_to_guarded.time)]) if {
	_earned == "approve"
	_to_guarded.time > 0
}

_missing contains sprintf("80%% of recent reviews approved (now %d of %d)", tally) if {
	_earned == "approve"
	_to_guarded.reviews > 0
	tally := [_record.recent_approved, _record.recent_reviews]
}

_missing contains sprintf("%d more writes at guarded", [_to_auto.count]) if {
	_earned == "guarded"
	_to_auto.count > 0
}

_missing contains sprintf("%s more from the first write at guarded", [_clock(_to_auto.time)]) if {
	_earned == "guarded"
	_to_auto.time > 0
}

_clock(ns) := sprintf("%dh%02dm", [floor(minutes / 60), minutes % 60]) if {
	minutes := ceil(ns / time.parse_duration_ns("1m"))
}
