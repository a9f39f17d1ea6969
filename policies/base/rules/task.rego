# METADATA
# title: task
# description: In a task that has a judge, a write needs the judge's approval of those exact params.
package writ.rules.task

import data.writ.lib

# METADATA
# title: task.unjudged
# description: Denies a write whose exact params the judge has not seen, unless a person has edited them.
deny contains {
	"rule": "task.unjudged",
	"message": "the judge has not approved this exact call",
	"hint": "propose model.judge with the call first, or take judge out of the agent's entry in writ.yaml",
} if {
	_needs_judge
	count(_verdicts) == 0
}

# METADATA
# title: task.judge_refused
# description: Denies a write that the judge has refused.
deny contains {
	"rule": "task.judge_refused",
	"message": sprintf("the judge refused the call: %q", [object.get(verdict, "reason", "")]),
	"hint": "write it differently, or leave it out; no setting allows it",
} if {
	_needs_judge
	some verdict in _verdicts
	object.get(verdict, "approve", false) != true
}

_needs_judge if {
	input.facts.run.task.judge
	lib.writes
	not lib.edited
}

_verdicts contains verdict if {
	some name, verdict in input.facts.run
	startswith(name, "judged:")
	verdict.call == input.action.params
}
