package writ.rules.contacts_test

import data.writ.fixtures

test_who_may_address_an_agent[name] if {
	unlisted := fixtures.changed(fixtures.mail, {"parties/guest@b.example": fixtures.stranger})
	admitted := fixtures.drafting.facts.run.admitted
	unknown := ["contacts.unknown_sender"]
	some name, [changes, want] in {
		"a guest outside the address book": [{}, unknown],
		"in the address book": [{"parties/guest@b.example": fixtures.known}, []],
		"allowed": [{"settings/contacts/allow": ["@b.example"]}, []],
		"introduced": [{"settings/contacts/introductions": true}, []],
		"not introduced": [{"settings/contacts/introductions": true, "facts/subjects/thread": {}}, unknown],
		"introductions as a string": [{"settings/contacts/introductions": "true"}, unknown],
		"sender null": [{"facts/run/sender": null}, unknown],
		"a read": [{"action/kind": "mail.read"}, []],
		"after admission": [{"action/kind": "model.generate", "facts/run/admitted": admitted}, []],
		"a second admission": [{"facts/run/admitted": admitted}, unknown],
		"after another's admission": [
			{"action/kind": "model.generate", "facts/run/admitted": admitted, "facts/run/message/digest": "d3"},
			unknown,
		],
	}
	_denials(unlisted, changes) == want
}
