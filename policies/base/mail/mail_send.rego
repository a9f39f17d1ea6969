# Which replies go out.
package writ.rules.mail

import data.writ.lib

# METADATA
# title: mail.not_a_reply
# description: Denies a send whose key or headers are not those of a reply to the admitted message.
deny contains {
	"rule": "mail.not_a_reply",
	"message": "the key and headers are not those of a reply to the admitted message",
	"hint": "use the key reply:REF and the headers that mail.read gave; no setting allows it",
} if {
	_sending
	not _true_reply
}

# METADATA
# title: mail.recipients
# description: |
#   Denies a reply that leaves out the sender or the owner, or adds anyone but current recipients whom the owner
#   invited.
deny contains {
	"rule": "mail.recipients",
	"message": "a reply goes to the sender, the owner, and current recipients whom the owner put on the thread",
	"hint": "leave the others out; no setting allows it",
} if {
	_sending
	not _right_recipients
}

# METADATA
# title: mail.unjudged
# description: Denies a body whose exact bytes the judge has not approved, unless a person wrote them.
deny contains {
	"rule": "mail.unjudged",
	"message": "the judge has not approved these exact bytes",
	"hint": "propose model.judge with the final text first; no setting allows it",
} if {
	_sending
	not _approved
	not _refused
	not lib.edited
}

# METADATA
# title: mail.judge_refused
# description: Denies a body that the judge has refused.
deny contains {
	"rule": "mail.judge_refused",
	"message": sprintf("the judge refused the reply: %q", [object.get(_verdict, "reason", "")]),
	"hint": "the thread is silent until the owner writes on it again; no setting allows it",
} if {
	_refused
}

_true_reply if {
	_params.ref == input.facts.run.admitted.ref
	_params.headers == _message.reply
	input.action.key == concat("", ["reply:", _params.ref])
}

_right_recipients if {
	_sender in input.effect.recipients
	some owner in input.effect.recipients
	lib.owner(owner)
	every party in input.effect.recipients {
		_may_receive(party)
	}
}

_may_receive(party) if party == _sender

_may_receive(party) if lib.owner(party)

_may_receive(party) if {
	party in parties
	lib.guest(party)
}

_verdict := input.facts.subjects.text.verdict if {
	_sending
	input.facts.subjects.text.verdict.digest == crypto.sha256(_params.body)
}

_approved if _verdict.approve == true

_refused if _verdict.approve == false
