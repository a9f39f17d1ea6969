package writ.rules.contacts_test

import data.writ.fixtures
import data.writ.rules.contacts

_denials(base, changes) := fixtures.names(reasons) if {
	world := fixtures.changed(base, changes)
	reasons := contacts.deny with input as world with data.writ.settings as world.settings
}

_to(party, entry) := fixtures.changed(fixtures.world, {"effect/recipients": [party], "parties": {party: entry}})

test_a_recipient_must_be_known[name] if {
	unknown := ["contacts.unknown_recipient"]
	some name, [entry, changes, want] in {
		"the owner": [fixtures.owner, {}, []],
		"in the address book": [fixtures.known, {}, []],
		"on the thread": [fixtures.stranger, {"facts/subjects/thread": {"guest:jo@a.example": true}}, []],
		"a stranger": [fixtures.stranger, {}, unknown],
		"not looked up": [fixtures.known, {"parties": fixtures.absent}, unknown],
		"null": [{"owner": null, "known": null}, {}, unknown],
		"a string": [{"owner": "true", "known": "true"}, {}, unknown],
		"no settings": [fixtures.stranger, {"settings/contacts": fixtures.absent}, unknown],
		"one of two": [fixtures.known, {"effect/recipients": ["jo@a.example", "al@a.example"]}, unknown],
	}
	_denials(_to("jo@a.example", entry), changes) == want
}

# Each entry, a party, and whether the entry allows it and blocks it.
_entries := [
	["jo@a.example", "jo@a.example", true, true],
	["Jo@A.Example.", "jo@a.example", true, true],
	["@a.example", "jo@a.example", true, true],
	["*@a.example", "jo@a.example", true, true],
	["SomeBot", "somebot", true, true],
	["J.O+list@gmail.com", "jo@gmail.com", true, true],
	["j.o@googlemail.com", "jo@googlemail.com", true, true],
	["@googlemail.com", "jo@googlemail.com", true, true],
	["jo@gmail.com", "jo@googlemail.com", false, true],
	["jo@a.example", "jo+again@a.example", false, true],
	["ü@a.example", "Ü@a.example", false, true],
	["j.o@a.example", "jo@a.example", false, false],
	["@a.example", "jo@sub.a.example", false, false],
	["@a.example", "jo@nota.example", false, false],
	["a.example", "jo@a.example", false, false],
]

test_the_allow_list[entry][party] if {
	some [entry, party, allows, _] in _entries
	want := ["contacts.unknown_recipient" | not allows]
	_denials(_to(party, fixtures.stranger), {"settings/contacts/allow": [entry]}) == want
}

test_a_block_beats_everything[entry][party] if {
	some [entry, party, _, blocks] in _entries
	_denials(_to(party, fixtures.owner), {
		"settings/contacts": {"allow": [party], "block": [entry]},
		"facts/subjects/thread": {concat(":", ["guest", party]): true},
	}) == ["contacts.blocked" | blocks]
}

test_a_block_stops_a_sender_who_was_admitted if {
	_denials(fixtures.drafting, {"settings/contacts/block": ["guest@b.example"]}) == ["contacts.blocked"]
}

test_the_sender_is_looked_up if {
	contacts.parties == {"guest@b.example"} with input as fixtures.mail
	contacts.parties == set() with input as fixtures.world
}

test_a_blocked_party_may_stand_in_no_argument_of_a_send[name] if {
	block := ["ana@a.example", "#board", "+15550100", "spambot"]
	blocking := fixtures.changed(fixtures.call, {"settings/contacts": {"block": block}})
	channel := {"effect/texts": [{"path": "/arguments/channel", "text": "#Board"}]}
	some name, [changes, want] in {
		"an address": [{"effect/local/mentions": ["ana+x@a.example"]}, ["contacts.blocked"]],
		"another address": [{"effect/local/mentions": ["ben@a.example"]}, []],
		"a phone number": [{"effect/texts": [{"path": "/arguments/n", "text": "+1 (555) 01-00"}]}, ["contacts.blocked"]],
		"a handle": [{"effect/texts": [{"path": "/arguments/n", "text": "@SpamBot"}]}, ["contacts.blocked"]],
		"a channel": [channel, ["contacts.blocked"]],
		"no send": [object.union(channel, {"settings/tools/box/tool": ["writes"]}), []],
	}
	_denials(blocking, changes) == want
}

test_a_denial_names_the_address_book_that_cannot_be_read if {
	world := fixtures.changed(_to("jo@a.example", fixtures.stranger), {"effect/local": {"address_book_error": "line 3"}})
	some reason in contacts.deny with input as world with data.writ.settings as world.settings
	endswith(reason.message, "cannot be read: line 3")
}

test_an_unknown_recipient_can_be_a_question_and_a_blocked_one_cannot if {
	world := fixtures.changed(_to("jo@a.example", fixtures.stranger), {"settings/agents/bot/unlisted": "hold"})
	holds := contacts.hold with input as world with data.writ.settings as world.settings
	[fixtures.names(holds), _denials(world, {})] == [["contacts.unknown_recipient"], []]
	_denials(world, {"settings/contacts/block": ["@a.example"]}) == ["contacts.blocked"]
}

test_only_a_tool_may_reach_a_stranger_who_is_a_trusted_destination if {
	world := fixtures.changed(_to("jo@a.example", fixtures.stranger), {"settings/flow": {"trusted": ["@a.example"]}})
	_denials(world, {}) == ["contacts.unknown_recipient"]
	_denials(world, {"action": fixtures.call.action}) == []
}
