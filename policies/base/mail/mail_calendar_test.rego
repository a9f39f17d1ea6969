package writ.rules.mail_calendar_test

import data.writ.fixtures
import data.writ.rules.mail

_asking := fixtures.changed(fixtures.drafting, {"action": {
	"kind": "calendar.freebusy",
	"params": {"from": "2030-01-09T12:00:00Z", "to": "2030-01-12T13:00:00+01:00"},
}})

_mail(changes) := result if {
	world := fixtures.changed(_asking, changes)
	result := mail with input as world with data.writ.settings as world.settings
}

test_every_reader_must_be_one_who_may_be_told[name] if {
	stranger := {"parties/guest@b.example": fixtures.stranger}
	copied := {"parties/cc@c.example": fixtures.stranger}
	some name, [changes, want] in {
		"a contact": [{}, []],
		"a guest who is no contact": [stranger, ["mail.free_busy"]],
		"who is on contacts.allow": [object.union(stranger, {"settings/contacts/allow": ["@b.example"]}), []],
		"when guests are told": [object.union(stranger, {"settings/mail/free_busy/tell": ["guests"]}), []],
		"when the domain is told": [object.union(stranger, {"settings/mail/free_busy/tell": ["@B.example"]}), []],
		"a contact, when nobody is told": [{"settings/mail/free_busy/tell": []}, ["mail.free_busy"]],
		"the owner, when nobody is told": [{"settings/mail/free_busy/tell": [], "facts/run/sender": "owner@a.example"}, []],
		"a stranger who will get no reply": [copied, []],
		"a stranger who will": [object.union(copied, {"facts/subjects/thread/guest:cc@c.example": true}), ["mail.free_busy"]],
		"setting missing": [{"settings/mail/free_busy/tell": fixtures.absent}, ["mail.free_busy"]],
		"before admission": [{"facts/run/admitted": fixtures.absent}, ["mail.not_admitted"]],
	}
	fixtures.names(_mail(changes).deny) == want
}

test_the_window_is_the_near_future[name] if {
	some name, changes in {
		"the past": {"action/params/from": "2030-01-09T11:59:59Z"},
		"too far": {"action/params/to": "2030-01-12T12:00:01Z"},
		"no end": {"action/params/to": fixtures.absent},
		"setting missing": {"settings/mail/free_busy/ahead": fixtures.absent},
	}
	fixtures.names(_mail(changes).deny) == ["mail.free_busy_window"]
}

test_outside_a_run_any_window_is_left_alone if {
	result := _mail({"facts/run": {}, "effect/subjects": {}, "action/params/from": "1990-01-01T00:00:00Z"})
	[result.deny, result.marks] == [set(), set()]
}

test_the_readers_are_noted if {
	_mail({}).marks == {{"scope": "run", "name": "told", "value": {"guest@b.example", "owner@a.example"}}}
}

test_a_reply_goes_to_no_reader_who_came_later[name] if {
	some name, [told, want] in {"the same": [["guest@b.example"], 0], "another": [["cc@c.example"], 1]}
	reasons := _mail({
		"action/kind": "mail.send",
		"effect/recipients": ["guest@b.example", "owner@a.example"],
		"facts/run/told": told,
	}).deny
	count([reason | some reason in reasons; reason.rule == "mail.free_busy"]) == want
}
