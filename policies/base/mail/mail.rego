# This file has what holds at every step. The other mail_*.rego files have one step or concern each.

# METADATA
# title: mail
# description: |
#   The gates of the mail assistant. One run is one incoming message: `mail.read` observes it, `mail.admit` lets it in,
#   and only then may a model see it and a reply go out. Params are claims, and are checked against the facts.
package writ.rules.mail

import data.writ.lib

# METADATA
# description: Without this, grants.add_on denies the kinds of this family.
add_on := "mail"

# METADATA
# title: mail.too_old
# description: Denies every step for a message that arrived more than `mail.max_age` ago, except the owner's `mute`.
deny contains {
	"rule": "mail.too_old",
	"message": sprintf("the message arrived more than %v ago", [_max_age]),
	"hint": "raise mail.max_age in settings/data.yaml",
} if {
	_handling
	_message
	not _fresh
	not _owner_says("mute") # however late it is read, it only makes the assistant do less
}

# METADATA
# title: mail.not_admitted
# description: |
#   Denies a later step unless the message that the run read last was admitted, on the thread that the step names.
deny contains {
	"rule": "mail.not_admitted",
	"message": "this run has admitted no such message on this thread",
	"hint": "propose mail.admit first, in the same run; no setting allows it",
} if {
	_answering
	not _on_admitted_thread
}

# METADATA
# title: mail.superseded
# description: Denies a later step for a message that is no longer the newest of its thread.
deny contains {
	"rule": "mail.superseded",
	"message": "a newer message was admitted on this thread",
	"hint": "only a thread's newest message is answered; no setting allows it",
} if {
	_answering
	_on_admitted_thread
	lib.admitted
	not _newest
}

_max_age := object.get(data.writ.settings, ["mail", "max_age"], "0s")

_message := input.facts.run.message

_sender := input.facts.run.sender

_thread := input.facts.subjects.thread

_params := input.action.params

# A command passes the same gates as a message that is to be answered.
_admitting if input.action.kind in {"mail.admit", "mail.mute"}

_sending if input.action.kind == "mail.send"

# An action that answers a message, or helps to: a reply, or anything else in its run or on a thread.
_answering if _sending

_answering if {
	not startswith(input.action.kind, "mail.")
	_message
}

_answering if {
	lib.model_call
	input.effect.subjects.thread
}

_handling if _screening

_handling if _answering

_fresh if lib.now - time.parse_rfc3339_ns(_message.arrived) <= time.parse_duration_ns(data.writ.settings.mail.max_age)

_on_admitted_thread if {
	input.effect.subjects.thread == concat("", ["thread:", input.facts.run.admitted.thread])
	not _read_another
}

_read_another if {
	_message
	not lib.admitted
}

_newest if _thread.newest.ref == input.facts.run.admitted.ref
