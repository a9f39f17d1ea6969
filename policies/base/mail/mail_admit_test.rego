package writ.rules.mail_admit_test

import data.writ.fixtures
import data.writ.rules.mail

_from_owner := fixtures.changed(fixtures.mail, {
	"facts/run/sender": "owner@a.example",
	"facts/run/message/from": [{"party": "owner@a.example"}],
	"facts/run/message/recipients": [{"party": "cc@c.example"}],
	"facts/run/message/auth/dmarc": ["a.example"],
})

_mail(base, changes) := result if {
	world := fixtures.changed(base, changes)
	result := mail with input as world with data.writ.settings as world.settings
}

_denials(base, changes) := fixtures.names(_mail(base, changes).deny)

test_params_are_only_claims[name] if {
	opening := {"action/params/parent": "", "action/params/thread": "m2"}
	some name, [changes, want] in {
		"true": [{}, []],
		"a new thread": [opening, []],
		"another id": [{"action/params/id": "3"}, ["mail.false_claim"]],
		"another digest": [{"action/params/digest": "d3"}, ["mail.false_claim"]],
		"another ref": [{"action/params/ref": "m3"}, ["mail.false_claim"]],
		"no ref": [{"action/params/ref": fixtures.absent}, ["mail.false_claim"]],
		"another thread": [{"action/params/thread": "m9"}, ["mail.false_claim"]],
		"a thread without a parent": [{"action/params/parent": ""}, ["mail.false_claim"]],
		"a parent that it does not answer": [{"facts/run/message/parents": []}, ["mail.false_claim"]],
		"a parent that was not admitted": [{"facts/subjects/parent": {}}, ["mail.false_claim"]],
		"nothing was read": [{"facts/run": {}}, ["mail.false_claim"]],
	}
	_denials(_from_owner, changes) == want
}

# Each fact of the message, a bad value, and the rule that refuses both that value and a gap.
test_each_fact_must_be_good[field][value] if {
	some field, [bad, rule] in {
		"problem": ["it is too large", "mail.unreadable"],
		"from": [[{"party": "guest@b.example"}, {"party": "owner@a.example"}], "mail.ambiguous"],
		"repeated": [["subject"], "mail.ambiguous"],
		"auth": [{"dmarc": [], "dkim": [], "note": "none"}, "mail.unauthenticated"],
		"automatic": [["Auto-Submitted"], "mail.automatic"],
		"addressed": [false, "mail.not_addressed"],
		"recipients": [[{"party": "cc@c.example"}], "mail.owner_absent"],
	}
	some value in [bad, fixtures.absent, null, 1]
	_denials(fixtures.mail, {concat("/", ["facts/run/message", field]): value}) == [rule]
}

test_a_message_without_a_sender_is_refused if {
	_denials(fixtures.mail, {"facts/run/sender": fixtures.absent}) == ["mail.ambiguous"]
	_denials(fixtures.mail, {"facts/run/sender": null}) == ["mail.ambiguous"]
}

test_the_receiver_must_vouch_for_the_very_domain[method][domain] if {
	some method in ["dmarc", "dkim"]
	some domain, want in {
		"b.example": [],
		"example": ["mail.unauthenticated"],
		"mail.b.example": ["mail.unauthenticated"],
		"": ["mail.unauthenticated"],
	}
	_denials(fixtures.mail, {"facts/run/message/auth": {method: [domain]}}) == want
}

test_both_of_gmails_domains_can_be_vouched_for[domain] if {
	some domain in ["gmail.com", "googlemail.com"]
	sender := concat("@", ["owner", domain])
	_denials(_from_owner, {
		"facts/run/sender": sender,
		"facts/run/message/auth/dmarc": [domain],
		"parties": {sender: fixtures.owner},
	}) == []
}

test_only_the_owner_invites[value] if {
	some value in [fixtures.absent, false, null, "true"]
	_denials(fixtures.mail, {"facts/subjects/thread/guest:guest@b.example": value}) == ["mail.not_invited"]
}

test_a_message_is_admitted_from_one_delivery[name] if {
	some name, [admitted, want] in {
		"the same": [{"id": "2", "thread": "m1"}, []],
		"another": [{"id": "1", "thread": "m1"}, ["mail.duplicate"]],
		"id missing": [{"thread": "m1"}, ["mail.duplicate"]],
	}
	_denials(fixtures.mail, {"facts/subjects/message/admitted": admitted}) == want
}

test_the_owner_may_write_on_a_muted_thread if {
	_denials(_from_owner, {"facts/subjects/thread/refusal": {"approve": false}}) == []
}

test_the_marks_of_an_admission[name] if {
	run := {"scope": "run", "name": "admitted", "value": {"ref": "m2", "digest": "d2", "thread": "m1"}}
	message := {"scope": "message", "name": "admitted", "value": {"id": "2", "thread": "m1"}}
	newest := {"scope": "thread", "name": "newest", "value": {"ref": "m2", "arrived": "2030-01-10T11:00:00Z"}}
	guest := {"scope": "thread", "name": "guest:cc@c.example", "value": true}
	unmute := {"scope": "thread", "name": "refusal", "value": null}
	count_on := {"scope": "thread", "name": "without_owner", "value": 1}
	count_anew := {"scope": "thread", "name": "without_owner", "value": null}
	later := "2030-01-10T11:30:00Z"
	some name, [base, changes, want] in {
		"a guest invites nobody": [fixtures.mail, {}, {run, message, newest, count_on}],
		"the owner invites and unmutes": [_from_owner, {}, {run, message, newest, guest, unmute, count_anew}],
		"overtaken": [_from_owner, {"facts/subjects/thread/newest": {"ref": "m3", "arrived": later}}, {run, message, guest}],
		"delivered before its parent": [
			fixtures.mail, {"facts/subjects/thread/newest/arrived": later},
			{run, message, newest, count_on},
		],
		"later than another branch": [
			fixtures.mail, {"facts/subjects/thread/newest/ref": "m0"},
			{run, message, newest, count_on},
		],
		"dated in the future": [
			fixtures.mail, {"facts/run/message/arrived": "2031-01-01T00:00:00Z"},
			{run, message, object.union(newest, {"value": {"arrived": fixtures.mail.now}}), count_on},
		],
		"admitted again": [_from_owner, {"facts/subjects/message/admitted": message.value}, {run}],
		"no admission": [fixtures.drafting, {}, set()],
	}
	_mail(base, changes).marks == want
}

test_recipients_are_looked_up_for_mail_only if {
	_mail(fixtures.mail, {}).parties == {"owner@a.example", "cc@c.example"}
	_mail(fixtures.drafting, {}).parties == set()
}

test_an_unaligned_sender_needs_a_setting[name] if {
	unsigned := fixtures.changed(_from_owner, {"facts/run/message/auth/dmarc": []})
	signed := fixtures.changed(unsigned, {"facts/run/message/auth/dkim": ["a-example.signer.example"]})
	inside := fixtures.changed(unsigned, {"facts/run/message/auth/internal": true})
	refused := ["mail.unauthenticated"]
	some name, [base, changes, want] in {
		"signed": [signed, {}, refused],
		"by the named signer": [signed, {"settings/mail/signers": {"A.example": ["A-example.signer.example"]}}, []],
		"by another tenant": [signed, {"settings/mail/signers": {"a.example": ["b-example.signer.example"]}}, refused],
		"by a subdomain": [signed, {"settings/mail/signers": {"a.example": ["signer.example"]}}, refused],
		"for another domain": [signed, {"settings/mail/signers": {"b.example": ["a-example.signer.example"]}}, refused],
		"internal": [inside, {}, refused],
		"internal, and accepted": [inside, {"settings/mail/internal": ["a.example"]}, []],
		"internal, from another domain": [inside, {"settings/mail/internal": ["b.example"]}, refused],
		"from outside": [unsigned, {"settings/mail/internal": ["a.example"]}, refused],
	}
	_denials(base, changes) == want
}

test_a_contact_starts_a_thread_only_if_the_settings_say_so[name] if {
	starting := fixtures.changed(fixtures.mail, {
		"action/params/parent": "",
		"action/params/thread": "m2",
		"facts/subjects/thread": {},
		"settings/mail/contacts_start_threads": true,
	})
	going_on := {"action/params/parent": "m1", "action/params/thread": "m1"}
	some name, [changes, want] in {
		"a contact": [{}, []],
		"by default": [{"settings/mail/contacts_start_threads": fixtures.absent}, ["mail.not_invited"]],
		"a stranger": [{"parties/guest@b.example": fixtures.stranger}, ["mail.not_invited"]],
		"without the owner": [{"facts/run/message/recipients": []}, ["mail.owner_absent"]],
		"on another's thread": [going_on, ["mail.not_invited"]],
		"on their own": [object.union(going_on, {"facts/subjects/thread": {"starter": "guest@b.example"}}), []],
	}
	_denials(starting, changes) == want
}

test_only_a_threads_first_message_names_its_starter_or_subject[name] if {
	first := {"action/params/parent": "", "action/params/thread": "m2", "facts/run/message/subject": "Lunch"}
	some name, [base, changes, want] in {
		"a contact's": [fixtures.mail, first, {"starter": "guest@b.example"}],
		"the owner's": [_from_owner, first, {"subject": "Re: Lunch"}],
		"the owner's answer": [_from_owner, {"facts/run/message/subject": "Lunch"}, {}],
	}
	marks := {mark.name: mark.value | some mark in _mail(base, changes).marks; mark.name in {"starter", "subject"}}
	marks == want
}
