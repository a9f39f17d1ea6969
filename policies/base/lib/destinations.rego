package writ.lib

# METADATA
# description: |
#   Where the action sends: origins, recipients, channels, and the tool itself unless its arguments say where it
#   delivers. A command that does not name all that it connects to stands for itself, in quotes.
# scope: document
destinations contains party if some party in input.effect.recipients

destinations contains origin if {
	not tool_call
	some origin in input.effect.origins
}

destinations contains _origin_or_url(link) if {
	tool_call
	some link in input.effect.links
}

destinations contains _as_channel(channel) if {
	"sends" in traits
	some channel in _channels
}

destinations contains tool_name if {
	"sends" in traits
	tool_call
	not _read_as_command
	not _addressed
}

destinations contains _origin_or_url(host) if {
	some part in sending_parts
	part.addressed
	some host in part.hosts
}

destinations contains concat("", [sprintf("%q", [concat(" ", words)]), _in_folder(part)]) if {
	some part in sending_parts
	not part.addressed
	words := array.concat(object.get(part, "variables", []), part.words)
}

# METADATA
# description: The parts of a shell's command that send.
sending_parts contains part if {
	shell_call
	not input.effect.local.sandboxed
	some part in parts
	"sends" in part.traits
}

# METADATA
# description: The URLs that a shell's command sends to or names in what it sends, or in a resource's URI. Else null.
# scope: document
default command_links := null

command_links := {host.url | some part in sending_parts; some host in remote_hosts(part)} if {
	shell_call
	not input.effect.local.command.unreadable
}

# A URI such as notes://today names no host, though it may carry a URL.
command_links := {url | some url in regex.find_n(`(?i)\b(https?|s?ftps?|wss?|ssh|git)://\S+`, address, -1)} if {
	input.effect.local.mcp_read
	not shell_call
	"sends" in traits
	address := input.action.params.arguments.uri
}

# METADATA
# description: The destination is on flow.trusted, and so may be sent private data.
# scope: document
trusted(destination) if destination in data.writ.settings.flow.trusted

trusted(destination) if origin_in(destination, _trusted_origins)

trusted(destination) if {
	not regex.match(`^"|://`, destination)
	party_in(destination, _trusted_parties)
}

trusted(destination) if {
	destination == tool_name
	some origin in input.effect.origins
	origin_in(origin, _trusted_origins)
}

# METADATA
# description: What a remembered approval of this action would cover, unless its rule names another destination.
scope := {"call": _call, "destination": concat(", ", destinations)} if {
	not _destroys
	not _goes_anywhere
	not admitted # a message's run has one reply, so no like call can follow
}

# The same words lead elsewhere in another folder, as a Git remote's name does.
_in_folder(part) := sprintf(" in %q", [part.dir]) if {
	part.dir != ""
} else := ""

_destroys if "destroys" in action_traits

_goes_anywhere if {
	shell_call
	not _read_as_command
}

_goes_anywhere if {
	some part in sending_parts
	part.expands
	not part.addressed
}

_goes_anywhere if {
	some part in sending_parts
	some host in part.hosts
	host.origin == ""
}

_goes_anywhere if {
	some part in sending_parts
	not part.addressed
	part.dir == ""
}

# Its input may be its program, which the next like call need not share.
_goes_anywhere if {
	some part in sending_parts
	part.fed
	not part.known
}

_call := concat(", ", names) if {
	shell_call
	names := {part.name | some part in parts; part.name != ""; part.traits & {"writes", "sends"} != set()}
	count(names) > 0
} else := tool_name if {
	tool_call
} else := concat(" ", [input.action.kind, _method]) if {
	is_string(_method)
} else := input.action.kind

_origin_or_url(link) := link.origin if {
	link.origin != ""
} else := sprintf("%q", [link.url])

_trusted_origins contains normal_origin(entry) if {
	some entry in data.writ.settings.flow.trusted
	contains(entry, "://")
}

_trusted_parties contains normal_party(entry) if {
	some entry in data.writ.settings.flow.trusted
	not contains(entry, "://")
}

# Anyone may give a channel the name of a trusted tool or origin.
_as_channel(name) := sprintf("%q", [name]) if {
	regex.match(`^[^#@].*(__|://)`, name)
} else := name

_channels contains lower(value) if {
	some name, value in input.action.params.arguments
	regex.match(`(?i)^(channel|room|chat)(_?(id|name))?$`, name)
	is_string(value)
}

# An agent can add an argument that the tool ignores, so one counts as the address only where the settings name it, or
# where the tool's own name says that it delivers or fetches.
_addressed if {
	count(input.effect.recipients) > 0
	count(_tool.recipients) > 0
}

_addressed if {
	count(input.effect.recipients) + count(_channels) > 0
	regex.match(`(?i)send|mail|message|post|reply|forward|invite|share|notify|event|draft`, _believed_name)
}

_addressed if {
	regex.match(`(?i)fetch|get|read|request|http|browse|navigate|open|download|visit|webhook|url`, _believed_name)
	some name in ["url", "uri"]
	some link in input.effect.links
	link.url == input.action.params.arguments[name]
}

_believed_name := input.action.params.tool if {
	listed_tool
	not input.effect.local.undeclared
}
