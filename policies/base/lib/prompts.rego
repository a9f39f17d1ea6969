package writ.lib

# METADATA
# description: |
#   The action is a prompt to the agent's own provider, in which each credential has been masked. It goes on whatever
#   its words are, or one fixture in its history would end the session for good.
routed_prompt if {
	"model" in _request_traits
	is_object(_json_body)
}

# A prompt can have its provider fetch a URL, search the web or call a server. What is not known to be plain counts so.
_provider_reaches_out if {
	_has_body
	not _plain_prompt
}

_has_body if input.action.params.body != ""

_has_body if input.action.params.body_digest

_json_body := json.unmarshal(input.action.params.body) if {
	json.is_valid(input.action.params.body)
	is_object(json.unmarshal(input.action.params.body))
} else := input.effect.local.body.outline

_plain_prompt if {
	is_object(_json_body)
	object.keys(_json_body) & {"mcp_servers", "web_search_options", "container", "plugins", "prompt_template"} == set()
	not regex.match(`search|sonar|:online`, sprintf("%v", [object.get(_json_body, "model", "")]))
	every tool in object.get(_json_body, "tools", []) {
		_runs_at_home(tool)
	}
	every tool in _added_tools {
		_runs_at_home(tool)
	}
	not _names_url
}

# Codex declares its tools in an item of the conversation.
_added_tools contains tool if {
	some item in _json_body.input
	some tool in item.tools
}

_runs_at_home(tool) if regex.match(_client_tools, sprintf("%v", [tool.type]))

_runs_at_home(tool) if {
	not tool.type
	is_string(tool.name)
}

_runs_at_home(tool) if {
	is_object(tool)
	object.keys(tool) - {"functionDeclarations", "function_declarations"} == set()
}

_client_tools := `^(function|custom|namespace|local_shell|apply_patch|tool_search\w*|(bash|text_editor|memory)_\d+)$`

# The arguments of an earlier call of a tool are history, and so is that tool's schema. A walk is slow, so a search of
# the text comes first.
_names_url if {
	regex.match(`"(url|image_url|file_url|file_uri|fileUri)":"`, json.marshal(object.remove(_json_body, ["tools"])))
	walk(_json_body, [path, value])
	is_string(value)
	path[count(path) - 1] in {"url", "image_url", "file_url", "file_uri", "fileUri"}
	not startswith(value, "data:")
	not _in_history(path)
}

_in_history(path) if {
	some i, step in path
	i > 0
	step in {"input", "args", "response", "input_schema", "parameters"}
}
