package writ.lib

# METADATA
# description: The action is a call of a tool, at the gateway or in a hook.
tool_call if input.action.kind == "tool.call"

# METADATA
# description: The tool's name at the gateway and in flow.trusted, such as crm__query.
tool_name := concat("__", [input.action.params.server, input.action.params.tool]) if tool_call

# METADATA
# description: The settings give the tool's traits.
# scope: document
listed_tool if is_array(_tool)

listed_tool if is_array(_tool.traits)

listed_tool if shell_call

# METADATA
# description: |
#   What the settings say that the call does: writes, sends, private, untrusted, destroys. A tool that is not listed has
#   the first four, and a resource or a prompt the second to fourth. Undefined for other kinds.
traits := (_call_traits - _left_to_proxy) | {"destroys" | count(losses) > 0} if tool_call

# In a sandbox the proxy sees what really leaves and comes back, so nothing is guessed from a command's text.
default _left_to_proxy := set()

_left_to_proxy := {"sends"} | {"untrusted" | shell_call} if input.effect.local.sandboxed

# METADATA
# description: Those of a tool's call, or those of a request, which may also have model. Undefined for other kinds.
action_traits := traits if {
	tool_call
} else := _request_traits

# METADATA
# description: The action changes something. A route's traits can say that a POST does not, or that a GET does.
writes := "writes" in _request_traits if {
	count(routes) > 0
} else := false if {
	_empty_push
} else := input.effect.writes

# METADATA
# description: One argument in brackets, which tells the calls of a tool apart. Empty if there is none.
# scope: document
default subject := ""

subject := sprintf("(%q)", [substring(input.action.params.url, 0, 80)]) if {
	input.action.kind == "http.request"
	is_string(input.action.params.url)
} else := sprintf("(%q)", [substring(texts[0], 0, 80)]) if {
	values := [[path[0], value] | walk(_arguments, [path, value]); is_string(value); is_string(path[0])]
	texts := array.concat(
		[value | some [name, value] in values; regex.match(`(?i)(url|path|command|query)s?$`, name)],
		[value | some [_, value] in values],
	)
}

# METADATA
# description: The arguments that neither leave nor change what the call does.
incidental_arguments contains name if some name in _tool.incidental

# METADATA
# description: The host lets the agent type into a running command, and asks no hook about that.
unseen_input if _tool.unseen_input == true

_tool := data.writ.settings.tools[input.action.params.server][input.action.params.tool] if tool_call

default _arguments := {}

_arguments := input.action.params.arguments if {
	tool_call
} else := object.filter(input.action.params, ["url"]) if {
	not tool_call
}

_call_traits := {trait | some part in parts; some trait in part.traits} - {"destroys"} if {
	_read_as_command
} else := _entry_traits

_read_as_command if {
	shell_call
	is_array(_given_parts)
	not input.effect.local.command.unreadable
}

_entry_traits := {trait | some trait in _tool} if {
	is_array(_tool)
} else := {trait | some trait in array.concat(_tool.traits, _if_outside)} if {
	is_array(_tool.traits)
} else := {"private", "untrusted"} | {"sends" | _carries_text} if {
	input.effect.local.mcp_read
} else := {"writes", "sends", "private", "untrusted"} if {
	tool_call
}

# A listed resource and a prompt's name are the server's own words. All else in a read is the agent's.
_carries_text if input.action.params.tool == "@templates"

_carries_text if count(object.get(_arguments, "arguments", {})) > 0

default _if_outside := []

_if_outside := _tool.outside if {
	some path in input.effect.local.paths
	_others_text(path)
}
