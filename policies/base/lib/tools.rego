package writ.lib

# METADATA
# description: The action is a call of a tool, at the gateway or in a hook.
tool_call if input.action.kind == "tool.call"

# METADATA
# description: |
#   What the settings say that the call does: writes, sends, private, untrusted. A tool that is not listed, and a
#   command that is compound or unknown, have all four. Undefined for other kinds.
traits := _traits if tool_call

# METADATA
# description: |
#   The arguments that hold the call's recipients: those that the settings name, and in a call that sends, each that is
#   named like recipients and holds an address. The setting `recipients: []` turns the second sort off.
# scope: document
recipient_arguments contains name if some name in _tool.recipients

recipient_arguments contains name if {
	"sends" in _traits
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

# METADATA
# description: The call runs one simple command that the settings know.
known_command if count(_command_groups) > 0

default _traits := {"writes", "sends", "private", "untrusted"}

_traits := {trait | some trait in _tool} if {
	is_array(_tool)
} else := {trait | some group in _command_groups; some trait in _traits_of(group)} if {
	known_command
} else := _traits_of(_tool)

_tool := data.writ.settings.tools[input.action.params.server][input.action.params.tool]

_traits_of(entry) := {trait | some trait in array.concat(entry.traits, _if_outside(entry))} if is_array(entry.traits)

_if_outside(entry) := entry.outside if {
	some path in input.effect.local.paths
	path.outside
	not path.loose
} else := []

_command_groups contains group if {
	_tool.commands == true
	input.effect.local.command.compound == false
	some group in data.writ.settings.commands
	some prefix in group.prefixes
	words := split(prefix, " ")
	array.slice(input.effect.local.command.words, 0, count(words)) == words
	not _excepted(group)
}

_excepted(group) if {
	some start in group.unless
	some word in input.effect.local.command.words
	startswith(word, start)
}

# A space inside a word must not pass for the end of it.
_excepted(group) if {
	shape := sprintf(`^(?:%s)$`, [group.only])
	line := concat(" ", [replace(word, " ", "_") | some word in input.effect.local.command.words])
	not regex.match(shape, line)
}
