package writ.rules.flow_test

import data.writ.fixtures
import data.writ.rules.flow

_entry := "settings/tools/box/tool"

_marked := {
	"flow:untrusted": {"what": "web__fetch", "at": "2030-01-10T11:00:00Z"},
	"flow:private": {"what": "files__read", "at": "2030-01-10T11:30:00Z"},
}

_flow(changes) := result if {
	world := fixtures.changed(fixtures.call, changes)
	result := flow with input as world with data.writ.settings as world.settings
}

test_only_a_send_after_both_reads_is_held[name] if {
	other := {"facts/run": _marked, "action/kind": "note.post"}
	inspect := {"facts/run": _marked, "action/kind": "model.inspect", "effect/origins": ["http://127.0.0.1:11434"]}
	some name, [changes, want] in {
		"asking a local server about its model": [inspect, []],
		"asking a remote one": [object.union(inspect, {"effect/origins": ["https://llm.example"]}), ["flow.send"]],
		"a prompt that it may forward": [object.union(inspect, {"action/kind": "model.generate"}), ["flow.send"]],
		"both": [{"facts/run": _marked, _entry: ["sends"]}, ["flow.send"]],
		"a tool that is not listed": [{"facts/run": _marked}, ["flow.send"]],
		"marks of another shape": [{"facts/run": {"flow:untrusted": 1, "flow:private": 1}}, ["flow.send"]],
		"a request": [{"facts/run": _marked, "action/kind": "http.request"}, ["flow.send"]],
		"another kind that reaches someone": [object.union(other, {"effect/recipients": ["ana"]}), ["flow.send"]],
		"another kind that reaches nothing": [other, []],
		"a local write": [{"facts/run": _marked, _entry: ["writes"], "effect/origins": ["https://box.example"]}, []],
		"only the web": [{"facts/run": object.remove(_marked, ["flow:private"])}, []],
		"only private data": [{"facts/run": object.remove(_marked, ["flow:untrusted"])}, []],
		"nothing read": [{}, []],
	}
	fixtures.names(_flow(changes).hold) == want
}

test_the_hold_and_the_status_name_both_reads if {
	result := _flow({"facts/run": _marked})
	both := "read untrusted text in web__fetch at 2030-01-10T11:00:00Z, and private data in files__read at 2030"
	[contains(reason.message, both) | some reason in result.hold] == [true]
	[contains(note, both) | some note in result.notes] == [true]
}

test_each_read_leaves_its_mark[name] if {
	some name, [changes, want] in {
		"private": [{_entry: ["private"]}, {"flow:private"}],
		"not listed": [{}, {"flow:private", "flow:untrusted"}],
		"a send": [{_entry: ["writes", "sends"]}, set()],
		"a request": [{"action/kind": "http.request"}, {"flow:untrusted"}],
		"another kind": [{"action/kind": "note.read"}, set()],
	}
	{mark.name | some mark in _flow(changes).marks} == want
}

test_a_mark_says_what_was_read_and_lasts_as_the_settings_say if {
	arguments := {"encoding": "utf8", "paths": ["a\nb"]}
	_flow({_entry: ["private"], "action/params/arguments": arguments, "settings/flow": {"expire_after": "1h"}}).marks == {{
		"scope": "run",
		"name": "flow:private",
		"value": {"what": `box__tool("a\nb")`, "at": "2030-01-10T12:00:00Z"},
		"ttl": 3600,
	}}
}

test_a_send_passes_if_all_of_its_destinations_are_known_and_trusted[name] if {
	world := fixtures.changed(fixtures.call, {
		"facts/run": _marked,
		"settings/tools/box": {tool: ["sends"] | some tool in ["tool", "query", "fetch", "post"]},
		"settings/flow": {"trusted": ["https://CRM.example/", "@firm.example", "#support", "box__query"]},
	})
	crm := {"url": "https://crm.example/a", "origin": "https://crm.example"}
	other := {"url": "https://b.example", "origin": ""}
	named := {_entry: {"traits": ["sends"], "recipients": ["to"]}}
	fetch := {"action/params/tool": "fetch", "action/params/arguments": {"url": crm.url}, "effect/links": [crm]}
	curl := fixtures.part_with(["curl"], fixtures.reaching(crm.origin))
	some name, [changes, passes] in {
		"a request": [{"action/kind": "http.request", "effect/origins": [crm.origin]}, true],
		"the tool": [{"action/params/tool": "query"}, true],
		"the tool, with a link": [{"action/params/tool": "query", "effect/links": [other]}, false],
		"the tool's server": [{"effect/origins": [crm.origin]}, true],
		"a recipient": [object.union(named, {"effect/recipients": ["ana@firm.example"]}), true],
		"and another": [object.union(named, {"effect/recipients": ["ana@firm.example", "b@b.example"]}), false],
		"none": [named, false],
		"a decoy": [{"effect/recipients": ["ana@firm.example"], "effect/links": [crm]}, false],
		"a channel": [{"action/params/tool": "post", "action/params/arguments": {"channel": "#Support"}}, true],
		"a URL": [fetch, true],
		"one that the tool does not take": [object.union(fetch, {"effect/local/undeclared": ["url"]}), false],
		"a command": [fixtures.line([curl]), true],
		"and an unknown one": [fixtures.line([curl, fixtures.part_with(["frob"], {})]), false],
	}
	changed := fixtures.changed(world, changes)
	reasons := flow.hold with input as changed with data.writ.settings as changed.settings
	fixtures.names(reasons) == ["flow.send" | not passes]
}

test_one_command_that_reads_and_sends_is_held_after_untrusted_text if {
	line := fixtures.line([fixtures.part_with(["ls"], {}), fixtures.part_with(["curl"], {})])
	result := _flow(object.union(line, {"facts/run": object.remove(_marked, ["flow:private"])}))
	[endswith(reason.message, "private data in this command") | some reason in result.hold] == [true]
}

test_a_prompt_to_the_agents_own_model_is_no_send[name] if {
	prompt := {"facts/run": _marked, "action/kind": "model.generate", "effect/origins": ["https://llm.example"]}
	routed := {"settings/agents/bot/routes": ["llm"], "settings/routes": {"llm": {
		"origin": "https://llm.example", "methods": ["POST"], "paths": ["/v1/**"], "traits": ["model"],
	}}}
	some name, [changes, want] in {
		"a granted origin": [{"settings/agents/bot/origins": ["https://llm.example"]}, []],
		"a model route": [routed, []],
		"a cloud model": [{"effect/origins": ["http://127.0.0.1:1"], "settings/domains/cloud_models": true}, []],
		"another origin": [{"settings/agents/bot/origins": ["https://other.example"]}, ["flow.send"]],
	}
	fixtures.names(_flow(object.union(prompt, changes)).hold) == want
}

test_a_tasks_marks_last_as_long_as_it_may_wait if {
	{mark.ttl | some mark in _flow({"facts/run/task": {}}).marks} == {(8 * 24) * 3600}
}
