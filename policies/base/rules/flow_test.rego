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
	texts := [
		{"path": "/arguments/encoding", "text": "utf8"},
		{"path": "/arguments/paths", "text": "paths"},
		{"path": "/arguments/paths/0", "text": "a\nb"},
	]
	_flow({_entry: ["private"], "effect/texts": texts, "settings/flow": {"expire_after": "1h"}}).marks == {{
		"scope": "run",
		"name": "flow:private",
		"value": {"what": `box__tool("a\nb")`, "at": "2030-01-10T12:00:00Z"},
		"ttl": 3600,
	}}
}
