package writ.rules.mail_test

import data.writ.fixtures
import data.writ.rules.mail

_denials(base, changes) := fixtures.names(reasons) if {
	world := fixtures.changed(base, changes)
	reasons := mail.deny with input as world with data.writ.settings as world.settings
}

test_other_work_is_left_alone[kind] if {
	some kind in ["http.request", "model.generate", "mail.list", "mail.read"]
	_denials(fixtures.world, {"action/kind": kind}) == []
}

test_any_message_can_be_read_again if {
	_denials(fixtures.drafting, {
		"action/kind": "mail.read",
		"now": "2031-01-01T00:00:00Z",
		"facts/subjects/thread": {"refusal": {"approve": false}, "newest": {"ref": "m3"}},
		"facts/run/message/auth/dmarc": [],
		"facts/run/message/automatic": ["Auto-Submitted"],
		"facts/run/message/recipients": [],
	}) == []
}

test_old_mail_is_neither_admitted_nor_answered[step][name] if {
	some step, base in {"admit": fixtures.mail, "draft": fixtures.drafting}
	some name, [changes, want] in {
		"48h": [{"facts/run/message/arrived": "2030-01-08T12:00:00Z"}, []],
		"a second more": [{"facts/run/message/arrived": "2030-01-08T11:59:59Z"}, ["mail.too_old"]],
		"a shorter limit": [{"settings/mail/max_age": "59m"}, ["mail.too_old"]],
		"time missing": [{"facts/run/message/arrived": fixtures.absent}, ["mail.too_old"]],
		"time null": [{"facts/run/message/arrived": null}, ["mail.too_old"]],
		"limit missing": [{"settings/mail/max_age": fixtures.absent}, ["mail.too_old"]],
		"limit as a number": [{"settings/mail/max_age": 48}, ["mail.too_old"]],
	}
	_denials(base, changes) == want
}

test_a_model_sees_only_the_newest_admitted_message[name] if {
	some name, [changes, want] in {
		"admitted": [{}, []],
		"not admitted": [{"facts/run/admitted": fixtures.absent}, ["mail.not_admitted"]],
		"admission null": [{"facts/run/admitted": null}, ["mail.not_admitted"]],
		"another message read since": [{"facts/run/message/digest": "d3"}, ["mail.not_admitted"]],
		"another thread": [{"effect/subjects/thread": "thread:m9"}, ["mail.not_admitted"]],
		"no thread": [{"effect/subjects": {}}, ["mail.not_admitted"]],
		"a thread, from outside any run": [{"facts/run": {}}, ["mail.not_admitted"]],
		"any other kind": [{"action/kind": "web.search", "facts/run/admitted": fixtures.absent}, ["mail.not_admitted"]],
		"a newer message": [{"facts/subjects/thread/newest/ref": "m3"}, ["mail.superseded"]],
		"newest missing": [{"facts/subjects/thread/newest": fixtures.absent}, ["mail.superseded"]],
	}
	_denials(fixtures.drafting, changes) == want
}
