package writ.lib_test

import data.writ.fixtures
import data.writ.lib

test_a_list_covers_kinds_and_families if {
	entries := {"note.post", "note.*", "*", "note", "note.pos", "note.post.*", "notes.*", "", null, 7}
	covering := {entry | some entry in entries; lib.covers([entry])} with input as fixtures.world
	covering == {"note.post", "note.*", "*"}
}

test_only_this_machine_is_loopback if {
	local := {"http://localhost", "https://localhost:8443", "http://127.8.0.1:11434", "http://[::1]:11434"}
	others := {"http://localhost.evil.example", "http://127.0.0.1.evil.example", "http://@localhost", "ftp://localhost"}
	{origin | some origin in (local | others); lib.loopback(origin)} == local
}

test_a_prompt_is_local_only_if_the_server_said_so if {
	base := fixtures.changed(fixtures.world, {
		"action/kind": "model.generate",
		"effect/origins": ["http://127.0.0.1:11434"],
		"facts/subjects/model": {"inspected": {"remote": false}},
	})
	cases := {
		"local": {},
		"forwarded": {"facts/subjects/model/inspected/remote": true},
		"null": {"facts/subjects/model/inspected/remote": null},
		"not inspected": {"facts/subjects/model": fixtures.absent},
		"another host": {"effect/origins": ["http://127.0.0.1:11434", "https://models.example"]},
		"another kind": {"action/kind": "http.request"},
	}
	{name | some name, changes in cases; lib.local_prompt with input as fixtures.changed(base, changes)} == {"local"}
}

test_only_true_makes_an_owner_or_a_guest if {
	values := {true, false, null, "true", 1}
	{value | some value in values; lib.owner("p") with input as {"parties": {"p": {"owner": value}}}} == {true}
	{value |
		some value in values
		lib.guest("p") with input as {"facts": {"subjects": {"thread": {"guest:p": value}}}}
	} == {true}
}

test_an_admission_belongs_to_one_message if {
	cases := {
		"admitted": {},
		"not yet": {"facts/run/admitted": fixtures.absent},
		"another was read": {"facts/run/message/digest": "d3"},
		"none was read": {"facts/run/message": fixtures.absent},
	}
	{name |
		some name, changes in cases
		lib.admitted with input as fixtures.changed(fixtures.drafting, changes)
	} == {"admitted"}
}

test_times if {
	[lib.seconds(span) | some span in ["90s", "1h30m", "7d"]] == [90, 5400, 604800]
	lib.timestamp(lib.now) == "2030-01-10T12:00:00.25Z" with input.now as "2030-01-10T13:00:00.25+01:00"
}

test_a_header_is_found_in_any_letter_case if {
	lib.header("X-Team") == "blue" with input as {"action": {"params": {"headers": {"x-TEAM": "blue", "a": "b"}}}}
	lib.header("X-Team") == "" with input as {"action": {"params": {}}}
}
