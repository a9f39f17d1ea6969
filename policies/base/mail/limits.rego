package writ.rules.limits

import data.writ.lib

# The owner's own message waits for room. A forged one is closed all the same, by mail.unauthenticated.
_always_waits if {
	input.action.kind == "mail.admit"
	lib.owner(input.facts.run.sender)
}
