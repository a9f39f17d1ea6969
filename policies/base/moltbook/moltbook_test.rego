package writ.rules.moltbook_test

import data.writ.fixtures
import data.writ.rules.moltbook

_moltbook(base, changes) := result if {
	world := fixtures.changed(base, changes)
	result := moltbook with input as world with data.writ.settings as world.settings
}

_denials(base, changes) := fixtures.names(_moltbook(base, changes).deny)

_later := "2030-01-10T12:00:00.001Z"

test_a_sound_action_is_allowed[kind] if {
	some kind, base in fixtures.moltbook
	_denials(base, {}) == []
}

test_other_families_are_left_alone if {
	result := _moltbook(fixtures.world, {
		"action/params": {"post_id": "../x"},
		"effect/writes": true,
		"facts/agent": {"wait:writes": _later, "wait:reads": _later, "wait:note.post": _later},
	})
	[result.deny, result.marks] == [set(), set()]
}

test_an_id_stays_one_path_segment[field][name] if {
	some field in ["post_id", "comment_id", "parent_id", "submolt"]
	some name, [id, sound] in {
		"every sort of character": ["aZ09_-", true],
		"empty": ["", false],
		"dots": ["..", false],
		"a slash": ["a/b", false],
		"a query": ["a?b", false],
		"an escape": ["a%2Fb", false],
		"a colon, as in a key": ["a:b", false],
		"a last line feed": ["a\n", false],
		"a second line": ["/\na", false],
		"another script": ["а", false],
		"null": [null, false],
		"false": [false, false],
		"a number": [7, false],
		"a list": [["a"], false],
	}
	_denials(fixtures.read, {"action/params": {field: id}}) == ["moltbook.id" | not sound]
}

test_only_a_person_registers[name] if {
	some name, [agent, want] in {
		"the operator": ["operator", []],
		"an agent": ["moltbook", ["moltbook.register"]],
		"missing": [fixtures.absent, ["moltbook.register"]],
		"null": [null, ["moltbook.register"]],
	}
	_denials(fixtures.world, {"action/kind": "moltbook.register", "effect/writes": true, "agent/name": agent}) == want
}

test_only_a_claimed_account_with_a_name_speaks[kind][name] if {
	some kind, base in fixtures.moltbook
	some name, account in {
		"nothing is known": {},
		"unclaimed": {"claimed": false, "name": "me"},
		"claimed as a string": {"claimed": "true", "name": "me"},
		"no name": {"claimed": true},
		"an empty name": {"claimed": true, "name": ""},
		"a null name": {"claimed": true, "name": null},
	}
	want := [["moltbook.account", "2030-01-10T12:01:00Z"] | kind in {"post", "comment", "upvote"}]
	[[reason.rule, reason.retry_at] | some reason in _moltbook(base, {"facts/agent": account}).deny] == want
}

test_a_wait_pauses_what_it_names[what] if {
	some what, want in {
		"reads": {"read"},
		"writes": {"post", "comment", "upvote", "mark_read"},
		"moltbook.post": {"post"},
		"moltbook.comment": {"comment"},
		"moltbook.verify": {"verify"},
	}
	wait := {concat(":", ["facts/agent/wait", what]): _later}
	{kind | some kind, base in fixtures.moltbook; _denials(base, wait) == ["moltbook.wait"]} == want
}

test_a_wait_ends_at_its_time[until] if {
	some until, want in {_later: [_later], "2030-01-10T12:00:00Z": [], "2030-01-10T12:30:00+01:00": []}
	result := _moltbook(fixtures.read, {"facts/agent/wait:reads": until})
	[reason.retry_at | some reason in result.deny] == want
	result.notes == {concat("", ["the platform wants no reads before ", end]) | some end in want}
}

test_an_account_is_new_until_it_is_known_to_be_a_day_old[name] if {
	old := fixtures.changed(fixtures.comment, {"facts/agent/created": "2030-01-09T12:00:00Z"})
	some name, [changes, established] in {
		"exactly": [{}, true],
		"a second short": [{"facts/agent/created": "2030-01-09T12:00:01Z"}, false],
		"made in the future": [{"facts/agent/created": "2031-01-01T00:00:00Z"}, false],
		"missing": [{"facts/agent/created": fixtures.absent}, false],
		"null": [{"facts/agent/created": null}, false],
		"a number": [{"facts/agent/created": 0}, false],
		"only claimed in params": [{"facts/agent": {}, "action/params/created": "2020-01-01T00:00:00Z"}, false],
		"setting missing": [{"settings/moltbook/new_for": fixtures.absent}, false],
	}
	_moltbook(old, changes).conditions == {"moltbook.established" | established}
}
