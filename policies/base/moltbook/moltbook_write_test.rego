package writ.rules.moltbook_write_test

import data.writ.fixtures
import data.writ.rules.moltbook

_moltbook(base, changes) := result if {
	world := fixtures.changed(base, changes)
	result := moltbook with input as world with data.writ.settings as world.settings
}

_denials(base, changes) := fixtures.names(_moltbook(base, changes).deny)

_answers := {"comment": fixtures.comment, "upvote": fixtures.upvote}

test_only_what_the_run_read_is_answered[kind][name] if {
	some kind, base in _answers
	some name, changes in {
		"nothing was read": {"facts/run": {}},
		"null": {"facts/run/item": null},
		"another post": {"facts/run/item/post_id": "p2"},
		"another comment": {"facts/run/item/comment_id": "c2"},
		"another author": {"effect/recipients": ["bo"]},
		"its own, under another's name": {"facts/run/item/author": "me"},
		"a second recipient": {"effect/recipients": ["ana", "bo"]},
		"no recipient": {"effect/recipients": []},
		"author missing": {"facts/run/item/author": fixtures.absent},
	}
	_denials(base, changes) == ["moltbook.unseen"]
}

test_a_comment_that_was_read_opens_no_answer_to_its_post if {
	changes := {"action/params/parent_id": fixtures.absent, "action/key": "comment:p1:"}
	_denials(fixtures.comment, changes) == ["moltbook.unseen"]
}

test_own_and_closed_items_are_not_answered[kind][name] if {
	some kind, base in _answers
	some name, [changes, want] in {
		"its own": [{"facts/agent/name": "ana"}, ["moltbook.self"]],
		"closed": [{"facts/run/item/closed": true}, ["moltbook.closed"]],
		"closed missing": [{"facts/run/item/closed": fixtures.absent}, ["moltbook.closed"]],
		"closed null": [{"facts/run/item/closed": null}, ["moltbook.closed"]],
		"closed as a string": [{"facts/run/item/closed": "false"}, ["moltbook.closed"]],
		"no author": [{"facts/run/item/author": "", "effect/recipients": [""]}, ["moltbook.closed"]],
		"a null author": [{"facts/run/item/author": null, "effect/recipients": [null]}, ["moltbook.closed"]],
	}
	_denials(base, changes) == want
}

test_an_answer_stays_where_it_is_shown[name] if {
	on_post := {"action/params/parent_id": fixtures.absent, "action/key": "comment:p1:", "facts/run/item/comment_id": ""}
	some name, [changes, shown] in {
		"the deepest": [{"facts/run/item/depth": 1}, true],
		"one deeper": [{"facts/run/item/depth": 2}, false],
		"under the post": [object.union(on_post, {"settings/moltbook/max_depth": 0}), true],
		"depth missing": [{"facts/run/item/depth": fixtures.absent}, false],
		"depth null": [{"facts/run/item/depth": null}, false],
		"setting missing": [{"settings/moltbook/max_depth": fixtures.absent}, false],
		"setting as a string": [{"settings/moltbook/max_depth": "5"}, false],
	}
	_denials(fixtures.comment, changes) == ["moltbook.too_deep" | not shown]
}

test_each_text_fits_the_platforms_length[part][name] if {
	some part, [base, param, longest] in {
		"title": [fixtures.post, "action/params/title", "ééééé"],
		"post": [fixtures.post, "action/params/content", "éééééééé"],
		"comment": [fixtures.comment, "action/params/content", "éééééé"],
	}
	setting := concat("/", ["settings/moltbook/lengths", part])
	some name, [changes, fits] in {
		"exactly": [{param: longest}, true],
		"one over": [{param: concat("", [longest, "e"])}, false],
		"missing, which patterns.empty refuses": [{param: fixtures.absent}, true],
		"null": [{param: null}, false],
		"a list": [{param: [longest, longest]}, false],
		"setting missing": [{setting: fixtures.absent}, false],
		"setting as a string": [{setting: "99"}, false],
	}
	_denials(base, changes) == ["moltbook.too_long" | not fits]
}

test_a_write_has_the_key_that_keeps_it_single[kind][key] if {
	some kind, near in {
		"post": ["post", "comment:p1:c1"],
		"comment": ["comment:p1:c1:again", "comment:p1:", "comment:p2:c1", "post:1"],
		"upvote": ["upvote:p2", "upvote:p1:again", "post:1"],
		"verify": ["verify:w2", "verify:k1", "post:1"],
	}
	some key in array.concat(near, [fixtures.absent, "", null, 7])
	_denials(fixtures.moltbook[kind], {"action/key": key}) == ["moltbook.key"]
}

test_a_text_is_published_once[kind][name] if {
	some kind, base in {"post": fixtures.post, "comment": fixtures.comment}
	some name, [changes, want] in {
		"under another key": [{"facts/subjects/write/published": "post:0"}, ["moltbook.repeat"]],
		"again after a failure": [{"facts/subjects/write/published": base.action.key}, []],
		"without a key": [
			{"facts/subjects/write/published": "post:0", "action/key": fixtures.absent},
			["moltbook.key", "moltbook.repeat"],
		],
		"the mark is false": [{"facts/subjects/write/published": false}, ["moltbook.repeat"]],
		"its facts are missing": [{"facts/subjects/write": fixtures.absent}, ["moltbook.repeat"]],
		"its facts are null": [{"facts/subjects/write": null}, ["moltbook.repeat"]],
	}
	_denials(base, changes) == want
}

test_only_a_post_or_comment_marks_its_text[kind] if {
	some kind, base in fixtures.moltbook
	want := {{"scope": "write", "name": "published", "value": base.action.key} | kind in {"post", "comment"}}
	_moltbook(base, {}).marks == want
}

test_no_vote_is_cast_at_approve[name] if {
	some name, [changes, want] in {
		"guarded": [{"agent/tier": "guarded"}, []],
		"approve": [{"agent/tier": "approve"}, ["moltbook.no_votes"]],
		"auto, but not earned": [{"settings/autonomy/must_earn": true}, ["moltbook.no_votes"]],
		"missing": [{"agent/tier": fixtures.absent}, ["moltbook.no_votes"]],
		"null": [{"agent/tier": null}, ["moltbook.no_votes"]],
	}
	_denials(fixtures.upvote, changes) == want
}

test_an_answer_needs_its_writes_open_challenge[name] if {
	some name, changes in {
		"another code": {"action/params/code": "k2"},
		"no code": {"action/params/code": fixtures.absent},
		"expired": {"facts/subjects/write/challenge": fixtures.absent},
		"no such write": {"facts/subjects/write": {}},
		"both null": {"action/params/code": null, "facts/subjects/write/challenge": null},
		"a number": {"action/params/code": 1, "facts/subjects/write/challenge": "1"},
	}
	_denials(fixtures.verify, changes) == ["moltbook.no_challenge"]
}
