package writ.rules.brakes_test

import data.writ.fixtures

test_a_write_that_may_have_been_made_is_held[name] if {
	some name, [changes, want] in {
		"no earlier write": [{}, []],
		"unsettled": [{"unknown_write": {"id": "a"}}, ["the same write may have been made already in decision a"]],
		"happened today": [
			{"unknown_write": {"id": "a", "marked_happened_at": "2030-01-09T12:00:01Z"}},
			["the same write was made already in decision a"],
		],
		"happened a day ago": [{"unknown_write": {"id": "a", "marked_happened_at": "2030-01-09T12:00:00Z"}}, []],
		"the operator": [{"unknown_write": {"id": "a"}, "agent/name": "operator"}, []],
	}
	[reason.message | some reason in _brakes(fixtures.world, changes).hold] == want
}
