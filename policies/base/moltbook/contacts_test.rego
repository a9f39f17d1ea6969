package writ.rules.contacts_test

import data.writ.fixtures

test_a_stranger_may_be_answered_in_public_unless_blocked[name] if {
	some name, [base, changes, want] in {
		"a comment": [fixtures.comment, {}, []],
		"a vote": [fixtures.upvote, {}, []],
		"blocked": [fixtures.comment, {"settings/contacts/block": ["Ana"]}, ["contacts.blocked"]],
		"blocked as a handle": [fixtures.comment, {"settings/contacts/block": ["@Ana"]}, ["contacts.blocked"]],
		"blocked as a profile": [fixtures.comment, {"settings/contacts/block": ["u/ana"]}, ["contacts.blocked"]],
		"another handle": [fixtures.comment, {"settings/contacts/block": ["@anabel", "ana@a.example"]}, []],
		"a kind that answers nothing": [fixtures.comment, {"action/kind": "moltbook.dm"}, ["contacts.unknown_recipient"]],
	}
	_denials(base, changes) == want
}
