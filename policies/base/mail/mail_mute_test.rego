package writ.rules.mail_mute_test

import data.writ.fixtures
import data.writ.rules.mail

_from_owner := fixtures.changed(fixtures.mail, {
	"facts/run/sender": "owner@a.example",
	"facts/run/message/auth/dmarc": ["a.example"],
})

_muting := fixtures.changed(_from_owner, {"action/kind": "mail.mute", "facts/run/message/command": "mute"})

_unmuting := fixtures.changed(_muting, {"facts/run/message/command": "unmute", "facts/subjects/thread/muted": true})

_mail(base, changes) := result if {
	world := fixtures.changed(base, changes)
	result := mail with input as world with data.writ.settings as world.settings
}

_denials(base, changes) := fixtures.names(_mail(base, changes).deny)

_on_thread(base, changes) := {mark.name: mark.value | some mark in _mail(base, changes).marks; mark.scope == "thread"}

test_a_refusal_mutes_the_thread[step] if {
	some step, base in {"admit": fixtures.mail, "draft": fixtures.drafting}
	_denials(base, {"facts/subjects/thread/refusal": {"approve": false}}) == ["mail.muted"]
}

test_the_owners_earlier_message_unmutes_nothing if {
	changes := {"facts/subjects/thread/refusal": {"approve": false}, "facts/run/sender": "owner@a.example"}
	_denials(fixtures.drafting, changes) == ["mail.muted"]
}

test_the_owners_mute_holds_for_everyone[step] if {
	some step, base in {"a guest": fixtures.mail, "the owner": _from_owner, "a draft": fixtures.drafting}
	_denials(base, {"facts/subjects/thread/muted": true}) == ["mail.muted"]
}

test_only_the_owner_commands[name] if {
	guest := {"facts/run/sender": "guest@b.example", "facts/run/message/auth/dmarc": ["b.example"]}
	late := {"now": "2031-01-01T00:00:00Z"}
	some name, [base, changes, want] in {
		"mute": [_muting, {}, []],
		"unmute": [_unmuting, {}, []],
		"a guest": [_muting, guest, ["mail.not_a_command"]],
		"no command": [_muting, {"facts/run/message/command": ""}, ["mail.not_a_command"]],
		"a forgery": [_unmuting, {"facts/run/message/auth/dmarc": []}, ["mail.unauthenticated"]],
		"a replay": [_unmuting, {"facts/subjects/message/admitted": {"id": "9", "thread": "m1"}}, ["mail.duplicate"]],
		"a late mute": [_muting, late, []],
		"a late unmute": [_unmuting, late, ["mail.too_old"]],
	}
	_denials(base, changes) == want
}

test_a_command_invites_nobody_and_lets_nothing_be_drafted if {
	_on_thread(_muting, {}) == {"muted": true, "refusal": null, "without_owner": null}
	_on_thread(_unmuting, {}) == {"muted": null, "refusal": null, "without_owner": null}
	{mark.scope | some mark in _mail(_muting, {}).marks} == {"thread", "message"}
}

test_a_thread_stops_without_the_owner[name] if {
	some name, [base, changes, want] in {
		"below": [fixtures.mail, {"facts/subjects/thread/without_owner": 1}, []],
		"at": [fixtures.mail, {"facts/subjects/thread/without_owner": 2}, ["mail.owner_silent"]],
		"the owner": [_from_owner, {"facts/subjects/thread/without_owner": 2}, []],
		"the last one's draft": [fixtures.drafting, {"facts/subjects/thread/without_owner": 2}, []],
		"setting missing": [fixtures.mail, {"settings/mail/max_without_owner": fixtures.absent}, ["mail.owner_silent"]],
	}
	_denials(base, changes) == want
}

test_guests_count_and_the_owner_starts_anew if {
	_on_thread(fixtures.mail, {"facts/subjects/thread/without_owner": 1}).without_owner == 2
	_on_thread(_from_owner, {"facts/subjects/thread/without_owner": 1}).without_owner == null
}
