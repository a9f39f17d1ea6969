package writ.rules.patterns_mail_test

import data.writ.fixtures
import data.writ.rules.patterns

_link := "https://meet.example/a?password=X1"

_denials(subject, body, to, changes) := fixtures.names(reasons) if {
	texts := {"/headers/subject": subject, "/body": body, "/to/0": to}
	replying := fixtures.changed(fixtures.drafting, {
		"action": {"kind": "mail.send", "params": {"headers": {"subject": subject}}},
		"agent/tier": "guarded",
		"effect/writes": true,
		"effect/texts": [{"path": path, "text": text, "folded": lower(text), "prose": path == "/body"} |
			some path, text in texts
		],
		"facts/run/message/reply": {"subject": subject},
		"facts/run/message/from": [{"address": "secret@b.example"}],
		"facts/subjects/thread/subject": subject,
		"facts/subjects/thread/owner_links:m1": [_link],
		"settings/autonomy/must_earn": false,
		"settings/patterns/words": ["secret", "password"],
		"settings/patterns/credentials": {"key": {"pattern": `key-\d{4}`}},
	})
	world := fixtures.changed(replying, changes)
	scan := patterns.scan with input as world with data.writ.settings as world.settings
	reasons := patterns.deny with input as world with data.writ.settings as world.settings
		with data.writ.scan as {"patterns": scan}
}

test_what_only_goes_back_is_no_leak[name] if {
	keyword := ["patterns.keyword"]
	guests := {"facts/subjects/thread/subject": "Re: Lunch"}
	some name, [subject, body, changes, want] in {
		"the subject": ["Re: Secret Santa", "Friday.", guests, []],
		"another subject": ["Re: Secret Santa", "Friday.", {"facts/run/message/reply/subject": "Re: Lunch"}, keyword],
		"no reply": ["Re: Secret Santa", "Friday.", {"action/kind": "note.post"}, keyword],
		"a credential": ["Re: key-1234", "Friday.", {}, ["patterns.credential"]],
		"the owner's subject in the body": ["Re: Secret Santa", "Secret Santa is on Friday.", {}, []],
		"a guest's subject in the body": ["Re: Secret Santa", "Secret Santa is on Friday.", guests, keyword],
		"the word by itself": ["Re: Secret Santa", "Secret Santa has a secret.", {}, keyword],
		"a value": ["Re: Wifi password", "The wifi password is hunter2.", {}, keyword],
		"a subject of one word": ["Re: Password", "Your password, hunter.", {}, keyword],
		"the owner's link": ["Re: Call", sprintf("Join %s.", [_link]), {}, []],
		"more than that link": ["Re: Call", sprintf("Join %s2.", [_link]), {}, keyword],
	}
	_denials(subject, body, "guest@b.example", changes) == want
}

test_an_address_is_spared_only_as_it_was_written if {
	_denials("Re: Lunch", "Noon.", "secret@b.example", {}) == []
	_denials("Re: Lunch", "Noon.", "secret+1@b.example", {}) == ["patterns.keyword"]
}
