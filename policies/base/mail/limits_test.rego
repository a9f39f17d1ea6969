package writ.rules.limits_mail_test

import data.writ.fixtures
import data.writ.rules.limits

test_only_the_owners_message_waits_at_a_limit_that_closes[name] if {
	some name, [kind, sender, waits] in {
		"the owner": ["mail.admit", "owner@a.example", true],
		"a guest": ["mail.admit", "guest@b.example", false],
		"a search for the owner": ["web.search", "owner@a.example", false],
	}
	world := fixtures.changed(fixtures.mail, {
		"action/kind": kind,
		"facts/run/sender": sender,
		"settings/limits": {"few": {"kinds": [kind], "per": "agent", "max": 1, "window": "1h", "closes": true}},
		"usage": {`limits.few "bot" `: {"used": 1, "retry_at": "2030-01-10T12:30:00Z"}},
	})
	reasons := limits.deny with input as world with data.writ.settings as world.settings
	some reason in reasons
	deferred := "retry_at" in object.keys(reason)
	deferred == waits
}
