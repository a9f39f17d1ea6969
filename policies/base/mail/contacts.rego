package writ.rules.contacts

import data.writ.lib

# Reading a message is how its sender becomes known, and once it is admitted the recipients are what counts.
_sender_aside if input.action.kind == "mail.read"

_sender_aside if {
	lib.admitted
	input.action.kind != "mail.admit"
}
