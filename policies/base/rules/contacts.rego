# METADATA
# title: contacts
# description: |
#   Who may address an agent, and whom it may reach. A party is known if it is the owner, is in an address book, or is
#   on `contacts.allow`. A block beats everything.
package writ.rules.contacts

import data.writ.lib

# METADATA
# title: contacts.blocked
# description: |
#   Denies a sender or recipient on `contacts.block`, and a blocked address in any argument of a tool call that sends,
#   also inside a URL, JSON or a mail in Base64.
deny contains {
	"rule": "contacts.blocked",
	"message": sprintf("%q is blocked", [party]),
	"hint": "take it off contacts.block in settings/data.yaml",
} if {
	some party in array.concat(input.effect.recipients, [sender | some sender in parties])
	lib.party_in(_mailbox(party), _block)
}

# Writ cannot know which arguments a tool delivers to, so a blocked party may stand in none.
deny contains {
	"rule": "contacts.blocked",
	"message": sprintf("%q is blocked, and this call sends and names it", [party]),
	"hint": "leave it out of the arguments, or take it off contacts.block in settings/data.yaml",
} if {
	count(_block) > 0
	some party in _mentioned
	not party in input.effect.recipients
	lib.party_in(_mailbox(party), _block)
}

# METADATA
# title: contacts.unknown_sender
# description: |
#   Denies a sender who is not known, unless `contacts.introductions` is true and the owner put them on the thread.
deny contains {
	"rule": "contacts.unknown_sender",
	"message": sprintf("the sender %q %s", [sender, _not_found]),
	"hint": "add it to the address book, or see contacts.allow and contacts.introductions in settings/data.yaml",
} if {
	not _sender_aside
	some sender in parties
	not _may_address(sender)
}

deny contains object.remove(reason, ["scope"]) if {
	not lib.asks
	some reason in _unknown_recipients
}

hold contains reason if {
	lib.asks
	some reason in _unknown_recipients
}

parties contains input.facts.run.sender

# METADATA
# title: contacts.unknown_recipient
# description: |
#   Denies a recipient who is neither known nor invited by the owner, or holds the action with `unlisted: hold`. On
#   Moltbook, any author who is not blocked may be answered.
_unknown_recipients contains {
	"rule": "contacts.unknown_recipient",
	"message": sprintf("the recipient %q %s", [party, _not_found]),
	"hint": "add it to the address book, or to contacts.allow in settings/data.yaml",
	"scope": {"destination": party},
} if {
	not _in_public
	some party in input.effect.recipients
	not known(party)
	not lib.guest(party)
	not _trusted_by_tool(party)
}

_trusted_by_tool(party) if {
	lib.tool_call
	lib.trusted(party)
}

default _not_found := "is not in the address book"

_not_found := sprintf("may be in an address book that cannot be read: %s", [input.effect.local.address_book_error])

_mentioned contains party if some party in input.effect.local.mentions

# A channel, a handle or a phone number counts where it is the whole of an argument.
_mentioned contains lower(text.text) if {
	"sends" in lib.traits
	some text in input.effect.texts
	strings.any_prefix_match(text.text, ["#", "@", "+"])
	regex.match(`^(.[^\s@]{1,100}|\+[\d ().-]+)$`, text.text)
}

# An add-on may say that these two hold for some of its kinds.
default _in_public := false

default _sender_aside := false

_may_address(party) if known(party)

_may_address(party) if {
	data.writ.settings.contacts.introductions == true
	lib.guest(party)
}

# METADATA
# description: The party is the owner, in the address book, or on contacts.allow.
# scope: document
known(party) if lib.owner(party)

known(party) if input.parties[party].known == true

known(party) if lib.party_in(party, _allow)

# METADATA
# description: The party is on a list of addresses and @domains.
listed(party, list) if lib.party_in(party, {lib.normal_party(entry) | some entry in list})

_allow contains lib.normal_party(entry) if some entry in data.writ.settings.contacts.allow

_block contains _mailbox(entry) if some entry in data.writ.settings.contacts.block

# A blocked name is blocked as a handle too, and may be written as the path of its profile.
_block contains concat("", ["@", name]) if {
	some entry in data.writ.settings.contacts.block
	name := regex.replace(lower(entry), `^(.*/)?u/`, "")
	regex.match(`^[\w-]+$`, name)
}

# A block reaches further than an allowance: to every +tag, to both of Gmail's names, and to a phone number however it
# is grouped.
_mailbox(party) := regex.replace(party, `[ ().-]`, "") if {
	regex.match(`^\+[\d ().-]+$`, party)
} else := regex.replace(untagged, `@googlemail\.com$`, "@gmail.com") if {
	untagged := regex.replace(lib.normal_party(party), `^([^+@]+)\+[^@]*@`, "$1@")
}
