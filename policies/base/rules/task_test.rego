package writ.rules.task_test

import data.writ.fixtures
import data.writ.rules.task

test_a_write_needs_the_judges_approval_of_its_own_params[name] if {
	params := fixtures.call.action.params
	world := fixtures.changed(fixtures.call, {"facts/run/task": {"judge": true}})
	some name, [changes, want] in {
		"no verdict": [{}, ["task.unjudged"]],
		"approved": [{"facts/run/judged:1": {"call": params, "approve": true}}, []],
		"refused": [{"facts/run/judged:1": {"call": params, "approve": false}}, ["task.judge_refused"]],
		"an odd verdict": [{"facts/run/judged:1": {"call": params, "approve": "yes"}}, ["task.judge_refused"]],
		"another call": [{"facts/run/judged:1": {"call": {"tool": "other"}, "approve": true}}, ["task.unjudged"]],
		"a read": [{"settings/tools/box/tool": ["private"]}, []],
		"a person's edit": [{"approval/edited": true}, []],
		"a task without a judge": [{"facts/run/task": {}}, []],
	}
	changed := fixtures.changed(world, object.union({"effect/writes": name != "a read"}, changes))
	reasons := task.deny with input as changed with data.writ.settings as changed.settings
	fixtures.names(reasons) == want
}
