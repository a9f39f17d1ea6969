package writ.lib_test

import data.writ.fixtures
import data.writ.lib
import data.writ.rules

_boxed := {"agent/sandboxed": true, "facts/run": {}, "effect/writes": true}

test_the_proxy_sees_what_cannot_be_taken_back[name] if {
	push := {"action/params/method": "POST", "action/params/body_size": 100}
	some name, [changes, destroys] in {
		"a DELETE": [{"action/params/method": "DELETE"}, true],
		"one outside a sandbox": [{"action/params/method": "DELETE", "agent/sandboxed": false}, false],
		"one in the query": [{"action/params/method": "POST", "effect/url/query": {"_Method": ["delete"]}}, true],
		"a PUT": [{"action/params/method": "PUT"}, false],
		"npm publish": [{"action/params/method": "PUT", "action/params/body": `{"_attachments": {}}`}, true],
		"an upload to PyPI": [{"action/params/method": "POST", "effect/url/path": "/legacy/"}, true],
		"an image": [{"action/params/method": "PUT", "effect/url/path": "/v2/a/b/manifests/1"}, true],
		"a push": [object.union(push, {"effect/local": {"body": {"git": [{"ref": "a", "deletes": false}]}}}), false],
		"a fast-forward": [object.union(push, {"effect/local": {"body": {"git": [{"ref": "a", "rewrites": false}]}}}), false],
		"a forced push": [object.union(push, {"effect/local": {"body": {"git": [{"ref": "a", "rewrites": true}]}}}), true],
		"a ref": [object.union(push, {"effect/local": {"body": {"git": [{"ref": "a", "deletes": true}]}}}), true],
	}
	world := fixtures.changed(_routed, object.union(_boxed, changes))
	traits := lib.action_traits with input as world with data.writ.settings as world.settings
	found := "destroys" in traits
	found == destroys
}

test_an_empty_push_is_no_write if {
	_objections(object.union(_boxed, {
		"agent/tier": "approve",
		"settings/routes/mine/traits": ["writes", "sends"],
		"action/params": {"method": "POST", "body_size": 4},
		"effect/local": {"body": {"git": []}},
	})) == []
}

test_a_sandbox_starts_as_having_read_private_data[name] if {
	sending := {"settings/routes/mine/traits": ["sends"], "facts/run": {"flow:untrusted": {}}}
	some name, [sandboxed, want] in {"inside": [true, ["flow.send"]], "outside": [false, []]}
	_objections(object.union(sending, {"agent/sandboxed": sandboxed})) == want
}

test_a_sandboxs_marks_do_not_expire if {
	world := fixtures.changed(_routed, object.union(_boxed, {"settings/routes/mine/traits": ["untrusted"]}))
	marks := rules.flow.marks with input as world with data.writ.settings as world.settings
	[mark.ttl | some mark in marks] == [0]
}

test_nothing_is_guessed_of_what_a_command_in_a_sandbox_sends[name] if {
	some name, [sandboxed, want] in {"inside": [true, set()], "outside": [false, {"sends", "untrusted"}]}
	world := fixtures.changed(fixtures.call, object.union(fixtures.shell(["curl", "a.example"]), {
		"effect/local/sandboxed": sandboxed,
	}))
	traits := lib.traits with input as world with data.writ.settings as world.settings
	traits & {"sends", "untrusted"} == want
}

test_the_words_of_a_prompt_do_not_count[name] if {
	prompt := {
		"action/params": {"method": "POST", "body_digest": "d"},
		"effect/local": {"body": {"outline": {"model": "m"}}},
		"effect/texts": [{"path": "/body_findings", "text": "payroll", "folded": "payroll", "prose": false}],
		"settings/patterns/keywords": ["payroll"],
	}
	some name, [traits, want] in {"a prompt": [["model"], []], "a write": [["writes"], ["patterns.keyword"]]}
	world := fixtures.changed(_routed, object.union_n([_boxed, prompt, {"settings/routes/mine/traits": traits}]))
	reasons := rules.patterns.deny | rules.patterns.hold with input as world with data.writ.settings as world.settings
	fixtures.names(reasons) == want
}
