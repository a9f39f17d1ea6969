package writ.rules.mail_send_test

import data.writ.fixtures
import data.writ.rules.mail

_verdict := "facts/subjects/text"

_said(verdict) := {"verdict": object.union(verdict, {"digest": crypto.sha256("Noon suits.")})}

_sending := fixtures.changed(fixtures.drafting, {
	"action": {"kind": "mail.send", "key": "reply:m2", "params": {
		"ref": "m2",
		"thread": "m1",
		"headers": fixtures.mail.facts.run.message.reply,
		"body": "Noon suits.",
	}},
	"effect/recipients": ["guest@b.example", "owner@a.example"],
	_verdict: _said({"approve": true, "reason": "fine"}),
})

_denials(changes) := fixtures.names(reasons) if {
	world := fixtures.changed(_sending, changes)
	reasons := mail.deny with input as world with data.writ.settings as world.settings
}

test_only_a_reply_goes_out[name] if {
	some name, [changes, want] in {
		"a reply": [{}, []],
		"another key": [{"action/key": "reply:m3"}, ["mail.not_a_reply"]],
		"no key": [{"action/key": fixtures.absent}, ["mail.not_a_reply"]],
		"another message": [{"action/key": "reply:m3", "action/params/ref": "m3"}, ["mail.not_a_reply"]],
		"another subject": [{"action/params/headers/subject": "Invoice"}, ["mail.not_a_reply"]],
		"headers null": [{"action/params/headers": null}, ["mail.not_a_reply"]],
		"a look-alike read since": [{"facts/run/message/digest": "d3"}, ["mail.not_admitted"]],
		"superseded while held": [{"facts/subjects/thread/newest/ref": "m3"}, ["mail.superseded"]],
		"grown old while held": [{"now": "2030-01-13T00:00:00Z"}, ["mail.too_old"]],
		"outside any run": [
			{"facts/run": {}, _verdict: {}},
			["mail.not_a_reply", "mail.not_admitted", "mail.recipients", "mail.unjudged"],
		],
	}
	_denials(changes) == want
}

test_who_gets_the_reply[name] if {
	everyone := ["cc@c.example", "guest@b.example", "owner@a.example"]
	invitation := "facts/subjects/thread/guest:cc@c.example"
	some name, [changes, want] in {
		"whom the owner added": [{"effect/recipients": everyone, invitation: true}, []],
		"whom a guest added": [{"effect/recipients": everyone}, ["mail.recipients"]],
		"who has left the thread": [
			{"effect/recipients": everyone, invitation: true, "facts/run/message/recipients": []},
			["mail.recipients"],
		],
		"not the owner": [{"effect/recipients": ["guest@b.example"]}, ["mail.recipients"]],
		"not the sender": [{"effect/recipients": ["owner@a.example"]}, ["mail.recipients"]],
		"nobody": [{"effect/recipients": []}, ["mail.recipients"]],
		"sender missing": [{"facts/run/sender": fixtures.absent}, ["mail.recipients"]],
	}
	_denials(changes) == want
}

test_the_judge_must_approve_the_exact_bytes[name] if {
	refusal := {"approve": false, "reason": "rude"}
	some name, [changes, want] in {
		"other bytes": [{"action/params/body": "Noon suits. "}, ["mail.unjudged"]],
		"a person's own words": [{"action/params/body": "Noon.", "approval/edited": true}, []],
		"not quite so marked": [{"action/params/body": "Noon.", "approval/edited": "true"}, ["mail.unjudged"]],
		"no body": [{"action/params/body": fixtures.absent}, ["mail.unjudged"]],
		"no verdict": [{_verdict: fixtures.absent}, ["mail.unjudged"]],
		"null": [{_verdict: _said({"approve": null})}, ["mail.unjudged"]],
		"a string": [{_verdict: _said({"approve": "true"})}, ["mail.unjudged"]],
		"refused": [{_verdict: _said(refusal), "facts/subjects/thread/refusal": refusal}, ["mail.judge_refused"]],
		"refused without a reason": [{_verdict: _said({"approve": false})}, ["mail.judge_refused"]],
		"approved after another draft was refused": [{"facts/subjects/thread/refusal": refusal}, ["mail.muted"]],
	}
	_denials(changes) == want
}
