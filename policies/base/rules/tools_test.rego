package writ.rules.tools_test

import data.writ.fixtures
import data.writ.rules.tools

_holds(changes) := fixtures.names(reasons) if {
	world := fixtures.changed(fixtures.call, changes)
	reasons := tools.hold with input as world
}

test_a_tool_that_requires_a_user_is_held if {
	_holds({"effect/local/requires_user": true}) == ["tools.requires_user"]
	_holds({}) == []
}
