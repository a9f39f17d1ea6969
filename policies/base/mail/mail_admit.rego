# Which messages come in, and what their admission leaves in the ledger.
package writ.rules.mail

import data.writ.lib
import data.writ.rules.contacts

# METADATA
# title: mail.false_claim
# description: Denies an admission whose params do not describe the message that was read, or its thread.
deny contains {
	"rule": "mail.false_claim",
	"message": "the params do not describe the message that this run read, or its thread",
	"hint": "propose mail.read first, and take the params from its result; no setting allows it",
} if {
	_admitting
	not _true_admission
}

# METADATA
# title: mail.unreadable
# description: Denies a message that is malformed or larger than 25 MB.
deny contains {
	"rule": "mail.unreadable",
	"message": sprintf("the message cannot be read: %s", [object.get(_message, "problem", "")]),
	"hint": "read it in a mail program; no setting allows it",
} if {
	_admitting
	not _screening
}

# METADATA
# title: mail.ambiguous
# description: Denies a message with no `From` address or several, or that repeats a header which may stand only once.
deny contains {
	"rule": "mail.ambiguous",
	"message": sprintf("the message needs one From address (it has %d) and no repeated header (it has %v)", [
		count([address | some address in _message.from]),
		object.get(_message, "repeated", []),
	]),
	"hint": "ask the sender to write again from an ordinary mail program; no setting allows it",
} if {
	_screening
	not _unambiguous
}

# METADATA
# title: mail.unauthenticated
# description: |
#   Denies a sender who has no DMARC or DKIM pass for exactly their domain, unless `mail.signers` or `mail.internal`
#   vouches for them.
deny contains {
	"rule": "mail.unauthenticated",
	"message": sprintf("the receiver does not vouch for %q: %s", [_sender, object.get(_message, ["auth", "note"], "")]),
	"hint": "check mail.receiver in writ.yaml; for the owner's own mail, `writ doctor` says what to set",
} if {
	_screening
	is_string(_sender) # else mail.ambiguous says so
	not _authenticated
}

# METADATA
# title: mail.automatic
# description: Denies mail that no person wrote, such as a bounce, an automatic reply or a list's mail.
deny contains {
	"rule": "mail.automatic",
	"message": sprintf("no person wrote this message: %s", [concat(", ", [sign | some sign in _message.automatic])]),
	"hint": "automatic mail is never answered, since that makes loops; no setting allows it",
} if {
	_screening
	not _personal
}

# METADATA
# title: mail.not_addressed
# description: Denies mail that has the assistant in neither `To` nor `Cc`.
deny contains {
	"rule": "mail.not_addressed",
	"message": "the assistant is in neither To nor Cc",
	"hint": "put it there, or check mail.address in writ.yaml",
} if {
	_screening
	not _addressed
}

# METADATA
# title: mail.owner_absent
# description: Denies mail that is neither from the owner nor to the owner.
deny contains {
	"rule": "mail.owner_absent",
	"message": "the owner is not on the message",
	"hint": "put the owner in To or Cc, or check mail.owner in writ.yaml",
} if {
	_screening
	not _owner_present
}

# METADATA
# title: mail.not_invited
# description: |
#   Denies a sender whom no admitted message of the owner's has put on the thread. `mail.contacts_start_threads` lifts
#   that for a contact's own thread.
deny contains {
	"rule": "mail.not_invited",
	"message": sprintf("the owner has not put %q on this thread", [_sender]),
	"hint": "the owner (mail.owner in writ.yaml) must first write on the thread to both the sender and the assistant",
} if {
	_screening
	is_string(_sender)
	not _from_owner
	not _from_guest
	not _from_starter
}

# METADATA
# title: mail.duplicate
# description: Denies a second delivery of the same Message-ID.
deny contains {
	"rule": "mail.duplicate",
	"message": "a message with this Message-ID was admitted before",
	"hint": "a message is answered once however often it is delivered; no setting allows it",
} if {
	_admitting
	not _first_admission
	not _same_delivery
}

_true_admission if {
	[_params.id, _params.digest, _params.ref] == [_message.id, _message.digest, _message.ref]
	_true_thread
}

_true_thread if [_params.parent, _params.thread] == ["", _message.ref]

_true_thread if {
	_params.parent in _message.parents
	_params.thread == input.facts.subjects.parent.admitted.thread
}

_screening if {
	_admitting
	_message.problem == ""
}

_unambiguous if {
	is_string(_sender)
	count(_message.from) == 1
	_message.repeated == []
}

_personal if _message.automatic == []

_addressed if _message.addressed == true

_same_delivery if input.facts.subjects.message.admitted == {"id": _params.id, "thread": _params.thread}

# Strict alignment: a signature of a parent or sibling domain does not count, unless DMARC passed on it.
_authenticated if {
	some method in ["dmarc", "dkim"]
	some domain in _message.auth[method]
	_sent_from(domain)
}

# The operator has named the key that the sender's provider signs with.
_authenticated if {
	some domain, signers in data.writ.settings.mail.signers
	_sent_from(domain)
	some signer in signers
	lower(signer) in _message.auth.dkim
}

_authenticated if {
	_message.auth.internal == true
	some domain in data.writ.settings.mail.internal
	_sent_from(domain)
}

_sent_from(domain) if endswith(_sender, concat("", ["@", lower(domain)]))

_from_owner if lib.owner(_sender)

_from_guest if lib.guest(_sender)

# A contact who starts a thread may go on writing there. That makes nobody a guest, not even that contact.
_from_starter if {
	data.writ.settings.mail.contacts_start_threads == true
	contacts.known(_sender)
	_own_thread
}

_own_thread if _params.parent == ""

_own_thread if _thread.starter == _sender

_owner_present if _from_owner

_owner_present if {
	some party in parties
	lib.owner(party)
}

parties contains recipient.party if {
	lib.covers(["mail.*", "calendar.freebusy"])
	some recipient in _message.recipients
}

marks contains {"scope": "run", "name": "admitted", "value": value} if {
	input.action.kind == "mail.admit"
	value := {"ref": _params.ref, "digest": _params.digest, "thread": _params.thread}
}

marks contains {"scope": "message", "name": "admitted", "value": {"id": _params.id, "thread": _params.thread}} if {
	_first_admission
}

marks contains {"scope": "thread", "name": "newest", "value": {"ref": _params.ref, "arrived": _arrived}} if {
	_joins
	not _overtaken
}

marks contains {"scope": "thread", "name": concat("", ["guest:", party]), "value": true} if {
	_joins
	_from_owner
	some party in parties
}

marks contains {"scope": "thread", "name": "subject", "value": _message.reply.subject} if {
	_joins
	_from_owner
	is_string(_message.subject)
	_params.parent == "" # an answer keeps the subject that somebody else may have chosen
}

marks contains {"scope": "thread", "name": "starter", "value": _sender} if {
	_joins
	_params.parent == ""
	not _from_owner
}

# The message becomes part of its thread, as a command does not.
_joins if {
	_first_admission
	input.action.kind == "mail.admit"
}

_first_admission if {
	_admitting
	not input.facts.subjects.message.admitted
}

# A file that is dated in the future must not stay the newest until then.
_arrived := input.now if {
	time.parse_rfc3339_ns(_message.arrived) > lib.now
} else := _message.arrived

_overtaken if {
	time.parse_rfc3339_ns(_thread.newest.arrived) > time.parse_rfc3339_ns(_message.arrived)
	not _thread.newest.ref in _message.parents
}
