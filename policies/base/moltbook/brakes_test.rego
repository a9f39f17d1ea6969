package writ.rules.brakes_test

import data.writ.fixtures

test_a_suspension_stops_all_but_reading[kind] if {
	some kind, base in fixtures.moltbook
	result := _brakes(base, {"facts/agent/brake:suspension": {"cause": "suspended"}})
	fixtures.names(result.deny) == ["brakes.suspension" | kind != "read"]
}
