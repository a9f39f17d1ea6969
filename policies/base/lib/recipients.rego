package writ.lib

# METADATA
# description: |
#   The arguments that hold the call's recipients: those that the settings name, and in a call that sends, each that is
#   named like recipients and holds an address. The setting `recipients: []` turns the second sort off.
# scope: document
recipient_arguments contains name if some name in _tool.recipients

recipient_arguments contains name if {
	"sends" in traits
	not _has_no_recipients
	walk(input.action.params.arguments, [path, value])
	is_string(value)
	_names_party(value)
	steps := [step | some step in path; is_string(step)]
	_named_like_recipients([_snake_case(step) | some step in steps])
	name := concat(".", steps)
	not _exempt(name)
}

# A `to` may also be a date, a language, a colour, an amount, a version or a path.
_names_party(value) if {
	regex.match(_party, value)
	not regex.match(_no_party, value)
}

_party := concat("|", [
	`@[^@/]*\.\pL{2}|\S@\[`, # a mail address
	`^\s*[^\s/]*@\pL[\w-]+\s*$`, # a handle, or an address at a host without a dot
	`^\s*#\S+\s*$`, # a channel
	`^\s*\+\d([ ().-]*\d){7,}\s*$`, # a phone number
])

_no_party := concat("|", [
	`^(\w+://[^\s,;]*|[^@]*@[\w.-]*[:/][\w./~-]+)$`, # a URL, a git remote, or a path with @ in a folder's name
	`^[^@]*@\dx\.(png|jpe?g|gif|webp|svg)$`, # an image for dense screens
	`(?i)^#(\d+|[0-9a-f]{6}|[0-9a-f]{8})$`, # an issue or a colour
])

_snake_case(step) := regex.replace(lower(regex.replace(step, `([a-z])([A-Z])`, "${1}_${2}")), `^.*\.|[^a-z]+`, "_")

_named_like_recipients(steps) if regex.match(_recipient_name, steps[count(steps) - 1])

# Of a recipient that is an object, the address counts, and its name or a comment does not.
_named_like_recipients(steps) if {
	not regex.match(`^((display|full)_?)?name$|comment|note|message|text|title|description`, steps[count(steps) - 1])
	some step in steps
	regex.match(_recipient_name, step)
}

_recipient_name := concat("|", [
	`^_?to(_|$|e?mail|addr|list|user|phone|number)`,
	`(^|_)b?cc(s?(_|$)|e?mail|addr|list)|(blind|carbon)_?cop`,
	`(mail|send|forward|redirect|deliver|copy|share|rcpt)_?(to|with|b?cc)(_|$)`,
	concat("", [
		`(recipient|addressee|attendee|invitee|receiver|guest|participant|destination)s?`,
		`_?((e?mail)?_?(addr|address|addresse)?s?|list|ids?|phone|numbers?)$`,
	]),
])

_has_no_recipients if _tool.recipients == []

_exempt(name) if {
	some exempt in _tool.not_recipients
	startswith(lower(concat("", [name, "."])), lower(concat("", [exempt, "."])))
}
