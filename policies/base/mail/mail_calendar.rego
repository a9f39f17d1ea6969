# Who may be told when the owner is busy. Outside a message's run these rules say nothing.
package writ.rules.mail

import data.writ.lib
import data.writ.rules.contacts

# METADATA
# title: mail.free_busy
# description: |
#   Denies a look at the calendar if one of the reply's readers is not covered by `mail.free_busy.tell`. It also denies
#   a reply that was drafted with the calendar, if it goes to someone who was not among its readers then.
deny contains {
	"rule": "mail.free_busy",
	"message": sprintf("%q will read the reply, and may not be told when the owner is busy", [party]),
	"hint": "add the address to the address book, or to mail.free_busy.tell in settings/data.yaml",
} if {
	_consulting
	some party in _readers
	not _may_be_told(party)
}

deny contains {
	"rule": "mail.free_busy",
	"message": sprintf("the reply was drafted with the calendar, and %q was not among its readers then", [party]),
	"hint": "leave that recipient out; no setting allows it",
} if {
	_sending
	some party in input.effect.recipients
	input.facts.run.told
	not party in input.facts.run.told
	not lib.owner(party)
}

# METADATA
# title: mail.free_busy_window
# description: |
#   Denies a calendar window that begins more than a day ago, or ends more than `mail.free_busy.ahead` from now.
deny contains {
	"rule": "mail.free_busy_window",
	"message": "a reply may draw on the calendar only from a day ago to mail.free_busy.ahead",
	"hint": "ask for less, or raise mail.free_busy.ahead in settings/data.yaml",
} if {
	_consulting
	not _near_window
}

marks contains {"scope": "run", "name": "told", "value": _readers} if _consulting

_consulting if {
	input.action.kind == "calendar.freebusy"
	_message
}

_readers contains _sender

_readers contains party if {
	some party in parties
	_may_receive(party)
}

_tell := data.writ.settings.mail.free_busy.tell

_may_be_told(party) if lib.owner(party)

_may_be_told(party) if contacts.listed(party, _tell)

_may_be_told(party) if {
	"contacts" in _tell
	contacts.known(party)
}

_may_be_told(party) if {
	"guests" in _tell
	lib.guest(party)
}

_near_window if {
	time.parse_rfc3339_ns(_params.from) >= lib.now - time.parse_duration_ns("24h")
	time.parse_rfc3339_ns(_params.to) <= lib.now + time.parse_duration_ns(data.writ.settings.mail.free_busy.ahead)
}
