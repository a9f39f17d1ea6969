# A keyword that a reply only gives back to those who wrote it is no leak. None of this touches credentials.
package writ.rules.patterns

_echoed := _echoes if input.action.kind == "mail.send"

# The subject and the Message-IDs. mail.recipients lets a reply reach only those who were on the message.
_echoes contains hit if {
	input.action.params.headers == input.facts.run.message.reply
	some hit in _found.keywords
	startswith(hit.path, "/headers/")
}

_echoes contains hit if {
	some hit in _found.keywords
	regex.match(`^/(to|cc)/`, hit.path)
	some text in input.effect.texts
	text.path == hit.path
	some party in array.concat(input.facts.run.message.from, input.facts.run.message.recipients)
	party.address == text.text
}

_echoes contains hit if {
	some hit in _found.keywords
	hit.path == "/body"
	not regex.match(hit.pattern, _reply_body)
}

# The body may name the subject, if the owner chose that: a guest could choose one to let a keyword through. It may not
# go on to give a value, as in "the wifi password is".
_echoes contains hit if {
	input.action.params.headers.subject == input.facts.subjects.thread.subject
	subject := lower(trim_prefix(input.action.params.headers.subject, "Re: "))
	contains(subject, " ")
	some hit in _found.keywords
	hit.path == "/body"
	not regex.match(hit.pattern, replace(_reply_body, subject, " "))
	every found in regex.find_n(hit.pattern, _reply_body, -1) {
		contains(subject, regex.replace(found, `^[^\pL\pN]|[^\pL\pN]$`, ""))
	}
}

# Without the links that the owner wrote on the thread, since a meeting's may have its password.
_reply_body := concat("\n", [line |
	some text in _prose
	some whole in split(text.folded, "\n")
	line := concat(" ", [_masked_link(word) | some word in split(whole, " ")])
])

_masked_link(word) := "link" if {
	trim(word, "<>()[]\"'.,;:!?") in _owners_words
} else := word

_owners_words contains lower(url) if {
	some name, urls in input.facts.subjects.thread
	startswith(name, "owner_links:")
	some url in urls
}
