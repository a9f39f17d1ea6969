package writ.rules.autonomy_test

import data.writ.fixtures
import data.writ.rules.autonomy

# It has earned auto with nothing to spare, and asks for it.
_veteran := fixtures.changed(fixtures.world, {
	"effect/writes": true,
	"agent/tier": "auto",
	"agent/record/approvals": {"count": 10, "since": "2030-01-10T00:00:00Z"},
	"agent/record/actions/guarded": {"count": 50, "since": "2030-01-09T12:00:00Z"},
	"agent/record/recent_reviews": 20,
	"agent/record/recent_approved": 16,
})

_autonomy(changes) := result if {
	world := fixtures.changed(_veteran, changes)
	result := autonomy with input as world with data.writ.settings as world.settings
}

test_the_tier_is_the_lower_of_asked_and_earned[name] if {
	novice := fixtures.world.agent.record
	some name, [changes, want] in {
		"both auto": [{}, "auto"],
		"a moment later": [{"now": "2030-01-10T12:00:00.001Z"}, "auto"],
		"asks for guarded": [{"agent/tier": "guarded"}, "guarded"],
		"asks for approve": [{"agent/tier": "approve"}, "approve"],
		"asks for no known tier": [{"agent/tier": "root"}, "approve"],
		"asks for nothing": [{"agent/tier": fixtures.absent}, "approve"],
		"an approval short": [{"agent/record/approvals/count": 9}, "approve"],
		"a second short of 12h": [{"agent/record/approvals/since": "2030-01-10T00:00:01Z"}, "approve"],
		"under 80%": [{"agent/record/recent_approved": 15}, "approve"],
		"a write short": [{"agent/record/actions/guarded/count": 49}, "guarded"],
		"a second short of 24h": [{"agent/record/actions/guarded/since": "2030-01-09T12:00:01Z"}, "guarded"],
		"a higher bar": [{"settings/autonomy/earn": {"auto": {"actions": 51}}}, "guarded"],
		"waived for all": [{"agent/record": novice, "settings/autonomy/must_earn": false}, "auto"],
		"waived for it": [{"agent/record": novice, "settings/agents/bot/must_earn": false}, "auto"],
		"waived for the others": [
			{"agent/record": novice, "settings/autonomy/must_earn": false, "settings/agents/bot/must_earn": true},
			"approve",
		],
		"waived by null": [{"agent/record": novice, "settings/autonomy/must_earn": null}, "approve"],
		"waived by a string": [{"agent/record": novice, "settings/autonomy/must_earn": "false"}, "approve"],
		"the operator": [{"agent": fixtures.changed(fixtures.world.agent, {"name": "operator"})}, "auto"],
	}
	_autonomy(changes).tier == want
}

test_a_gap_in_the_record_earns_nothing[path][value] if {
	some path, want in {
		"now": "approve",
		"agent/record": "approve",
		"agent/record/approvals/count": "approve",
		"agent/record/approvals/since": "approve",
		"agent/record/recent_reviews": "approve",
		"agent/record/recent_approved": "approve",
		"agent/record/actions/guarded/count": "guarded",
		"agent/record/actions/guarded/since": "guarded",
	}
	some value in [fixtures.absent, null, "99"]
	_autonomy({path: value}).tier == want
}

test_only_writes_are_held_and_counted[name] if {
	some name, [changes, want] in {
		"a write at approve": [{"agent/tier": "approve"}, [["autonomy.approve"], true]],
		"a read at approve": [{"agent/tier": "approve", "effect/writes": false}, [[], false]],
		"a write at guarded": [{"agent/tier": "guarded"}, [[], true]],
		"a write at auto": [{}, [[], true]],
		"a person's own words": [{"approval/edited": true}, [[], false]],
	}
	result := _autonomy(changes)
	[fixtures.names(result.hold), result.counts] == want
}

test_a_rejection_stands[name] if {
	some name, [changes, want] in {
		"rejected": [{"approval/state": "rejected"}, ["autonomy.rejected"]],
		"rejected, no id": [{"approval/state": "rejected", "approval/id": fixtures.absent}, ["autonomy.rejected"]],
		"held again since": [{"approval/state": "approved", "approval/rejected_in": "h1"}, ["autonomy.rejected"]],
		"approved": [{"approval/state": "approved"}, []],
	}
	fixtures.names(_autonomy(changes).deny) == want
}

test_the_queue_is_bounded[name] if {
	some name, [changes, full] in {
		"room for one": [{"approval/waiting": 2}, false],
		"full": [{"approval/waiting": 3}, true],
		"full, but in the queue": [{"approval/waiting": 3, "approval/state": "pending"}, false],
		"length missing": [{"approval/waiting": fixtures.absent}, true],
		"length null": [{"approval/waiting": null}, true],
		"cap missing": [{"settings/holds/max_pending": fixtures.absent}, true],
		"cap as a string": [{"settings/holds/max_pending": "3"}, true],
	}
	count([name | _autonomy(changes).full_queue]) == count([name | full])
}

test_a_full_queue_is_tried_again_within_five_minutes[expiry] if {
	some expiry, want in {"2030-01-10T12:01:00Z": "2030-01-10T12:01:00Z", "2030-01-11T00:00:00Z": "2030-01-10T12:05:00Z"}
	_autonomy({"approval/waiting": 3, "approval/first_expiry": expiry}).full_queue.retry_at == want
}

test_progress_is_that_of_the_condition_that_lags_most[name] if {
	some name, [changes, percent] in {
		"new": [{"agent/record": fixtures.world.agent.record}, 0],
		"few writes": [{"agent/record/actions/guarded/count": 10}, 20],
		"little time": [{"agent/record/actions/guarded/since": "2030-01-10T06:00:00Z"}, 25],
		"too many rejections": [{"agent/record/recent_reviews": 20, "agent/record/recent_approved": 8}, 50],
		"there": [{}, 100],
	}
	round(_autonomy(changes).progress.progress * 100) == percent
}

test_progress_says_what_the_next_tier_needs[name] if {
	some name, [changes, tier, next, missing] in {
		"new": [
			{"agent/record": fixtures.world.agent.record}, "approve", "guarded",
			{"10 more approved writes", "12h00m more from the first approval"},
		],
		"often rejected": [
			{"agent/record/recent_approved": 15}, "approve", "guarded",
			{"80% of recent reviews approved (now 15 of 20)"},
		],
		"on its way": [
			{"agent/record/actions/guarded": {"count": 8, "since": "2030-01-09T13:04:30Z"}}, "guarded", "auto",
			{"42 more writes at guarded", "1h05m more from the first write at guarded"},
		],
		"a second short": [
			{"agent/record/actions/guarded/since": "2030-01-09T12:00:01Z"}, "guarded", "auto",
			{"0h01m more from the first write at guarded"},
		],
		"a write short": [{"agent/record/actions/guarded/count": 49}, "guarded", "auto", {"1 more writes at guarded"}],
		"waived": [
			{"agent/record/approvals": {"count": 0}, "agent/record/recent_approved": 0, "settings/autonomy/must_earn": false},
			"auto", "", set(),
		],
		"there": [{}, "auto", "", set()],
	}
	progress := _autonomy(changes).progress
	object.remove(progress, ["progress"]) == {"tier": tier, "earned": tier, "next": next, "missing": missing}
}
