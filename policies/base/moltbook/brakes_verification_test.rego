# These tests take single steps. policies/moltbook_test.go tells whole stories, with the ledger and the adapter.
package writ.rules.brakes_verification_test

import data.writ.fixtures
import data.writ.rules.brakes

_running := "2030-01-10T12:00:01Z"

_new := "2030-01-10T12:06:00Z"

_cause := {"cause": "3 posts or comments in a row were not verified; the platform suspends at 10"}

# The write w0 was the third in a row, and armed the brake.
_armed := {"attempt": {"write": "write:w0", "failures": 3, "open": {}}, "brake:verification": _cause}

_brakes(base, facts) := result if {
	world := fixtures.changed(base, {"facts/agent": facts})
	result := brakes with input as world with data.writ.settings as world.settings
}

_marks(base, facts) := {mark.name: mark.value | some mark in _brakes(base, facts).marks; mark.scope == "agent"}

test_a_post_or_comment_counts_as_failed_from_its_allow[kind] if {
	some kind in ["post", "comment"]
	_marks(fixtures.moltbook[kind], {}) == {
		"attempt": {"write": "write:w1", "failures": 1, "open": {"write:w1": _new}},
		"settled": null,
		"brake:verification": null,
	}
}

test_nothing_else_counts[kind] if {
	some kind in ["upvote", "read", "mark_read"]
	_marks(fixtures.moltbook[kind], _armed) == {}
}

test_only_the_latest_attempts_own_outcome_lowers_the_count[name] if {
	some name, [settled, want] in {
		"verified": [{"write": "write:w0", "verified": true}, 1],
		"it needed no verifying": [{"write": "write:w0", "verified": false}, 3],
		"another was verified": [{"write": "write:w9", "verified": true}, 4],
		"another needed no verifying": [{"write": "write:w9", "verified": false}, 4],
		"no write": [{"verified": true}, 4],
		"no verdict": [{"write": "write:w0"}, 4],
		"a string": [{"write": "write:w0", "verified": "true"}, 4],
		"null": [null, 4],
	}
	_marks(fixtures.comment, object.union(_armed, {"settled": settled})).attempt.failures == want
}

test_a_success_leaves_the_challenges_that_it_overtook if {
	open := {"write:w1": _running, "write:w2": _running, "write:w3": "2030-01-10T12:00:00Z"}
	marks := _marks(fixtures.verify, {"attempt": {"write": "write:w2", "failures": 3, "open": open}})
	marks == {"attempt": {"write": "write:w1", "failures": 3, "open": {"write:w2": _running}}, "settled": null}

	verified := object.union(marks, {"settled": {"write": "write:w1", "verified": true}})
	next_day := fixtures.changed(fixtures.read, {"now": "2030-01-11T12:00:00Z"})
	_brakes(next_day, verified).notes == {"verifications that failed or expired in a row: 1; the brake is at 3"}
}

test_a_write_that_needed_no_verifying_is_not_open if {
	_marks(fixtures.comment, {
		"attempt": {"write": "write:w0", "failures": 1, "open": {"write:w0": _running}},
		"settled": {"write": "write:w0", "verified": false},
	}).attempt == {"write": "write:w1", "failures": 1, "open": {"write:w1": _new}}
}

test_the_attempt_that_reaches_the_setting_arms_the_brake[name] if {
	some name, [failures, setting, armed] in {
		"one short": [1, 3, false],
		"at": [2, 3, true],
		"after lifting": [3, 3, true],
		"count null": [null, 3, true],
		"count as a string": ["0", 3, true],
		"setting missing": [0, fixtures.absent, true],
		"setting null": [0, null, true],
		"setting as a string": [0, "3", true],
	}
	base := fixtures.changed(fixtures.comment, {"settings/brakes/failed_verifications": setting})
	marks := _marks(base, {"attempt": {"write": "write:w0", "failures": failures}})
	is_object(marks["brake:verification"]) == armed
}

test_the_brake_stops_all_but_reading_and_answering[kind] if {
	some kind, base in fixtures.moltbook
	fixtures.names(_brakes(base, _armed).deny) == ["brakes.verification" | not kind in {"read", "verify"}]
}

test_the_brake_holds_until_the_count_falls_or_it_is_lifted[name] if {
	some name, [changes, on] in {
		"unsettled": [{}, true],
		"verified": [{"settled": {"write": "write:w0", "verified": true}}, false],
		"it needed no verifying": [{"settled": {"write": "write:w0", "verified": false}}, false],
		"the same after lifting": [{"attempt/failures": 4, "settled": {"write": "write:w0", "verified": false}}, true],
		"lifted": [{"brake:verification": fixtures.absent}, false],
		"count missing": [{"attempt/failures": fixtures.absent}, true],
		"count null": [{"attempt/failures": null}, true],
		"count false": [{"attempt/failures": false}, true],
	}
	result := _brakes(fixtures.comment, fixtures.changed(_armed, changes))
	fixtures.names(result.deny) == ["brakes.verification" | on]
	result.engaged == {{"name": "verification", "cause": _cause.cause} | on}
}

test_a_clean_record_has_no_note if _brakes(fixtures.read, {}).notes == set()
