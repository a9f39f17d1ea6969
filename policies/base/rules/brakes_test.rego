package writ.rules.brakes_test

import data.writ.fixtures
import data.writ.rules.brakes

_braked := fixtures.changed(fixtures.world, {"effect/writes": true, "facts/agent/brake:key": {"cause": "refused"}})

_brakes(base, changes) := result if {
	world := fixtures.changed(base, changes)
	result := brakes with input as world with data.writ.settings as world.settings
}

test_a_brake_defers_a_write_and_says_how_to_lift_it if {
	_brakes(_braked, {}).deny == {{
		"rule": "brakes.key",
		"message": "refused",
		"hint": "see to the cause, then run `writ resume --brake key`",
		"retry_at": "2030-01-10T12:01:00Z",
	}}
}

test_what_a_brake_stops[name] if {
	some name, [changes, want] in {
		"no brake": [{"facts/agent": {"key": true, "brakes": true}}, []],
		"a read": [{"effect/writes": false}, []],
		"two brakes": [{"facts/agent/brake:mine": {"cause": "x"}}, ["brakes.key", "brakes.mine"]],
		"a run's fact is no brake": [{"facts/agent": {}, "facts/run/brake:key": {"cause": "x"}}, []],
		"the operator": [{"agent/name": "operator"}, []],
		"name missing": [{"agent/name": fixtures.absent}, ["brakes.key"]],
		"writes null": [{"effect/writes": null}, ["brakes.key"]],
	}
	fixtures.names(_brakes(_braked, changes).deny) == want
}

test_a_brake_without_a_cause_holds_too[name] if {
	some name, value in {
		"true": true,
		"false": false,
		"null": null,
		"missing": {},
		"empty": {"cause": ""},
		"a number": {"cause": 7},
	}
	result := _brakes(_braked, {"facts/agent/brake:key": value})
	result.engaged == {{"name": "key", "cause": "a brake is on"}}
	fixtures.names(result.deny) == ["brakes.key"]
}
