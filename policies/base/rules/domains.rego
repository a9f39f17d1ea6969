# METADATA
# title: domains
# description: |
#   Where an agent may connect, which links its prose may hold, and which models it may prompt.
#
#   A link is anything with `scheme://`, a `mailto:`, `tel:`, `sms:`, `data:`, `file:` or `javascript:` value, a name
#   that begins with `www.` or ends in a public suffix, or a name or IPv4 address with a path. A bare host counts as
#   `https`. A mail address is no link, and neither is one word that ends in `.md`, `.py`, `.rs`, `.sh`, `.tf`, `.zip`,
#   `.mov` or `.java`, though a mail program may link it. An action with more than 1,000 links is refused.
package writ.rules.domains

import data.writ.lib

# METADATA
# title: domains.origin
# description: |
#   Denies a connection to an origin that is not in `agents.NAME.origins`. In a tool call that sends, it also denies a
#   URL or host name whose origin is not in `origins`, `links` or `flow.trusted`, or holds it with `unlisted: hold`.
deny contains {
	"rule": "domains.origin",
	"message": sprintf("%q is not an allowed origin", [origin]),
	"hint": sprintf("add it to agents.%s.origins in settings/data.yaml", [input.agent.name]),
} if {
	some origin in input.effect.origins
	not contains(origin, "@")
	not _reachable(origin)
	not _off_route
}

# METADATA
# title: domains.route
# description: Denies a request to the origin of one of the agent's `routes`, if none of them has its method and path.
deny contains {
	"rule": "domains.route",
	"message": sprintf("no route of this agent's has %s %q", [input.action.params.method, substring(_url, 0, 200)]),
	"hint": sprintf("its routes there are %s: add one under routes in settings/data.yaml, and to agents.%s.routes", [
		concat(", ", _routes_there),
		input.agent.name,
	]),
} if {
	_off_route
}

# METADATA
# title: domains.user_info
# description: Denies a URL that has a name or a password before its host.
deny contains {
	"rule": "domains.user_info",
	"message": "the URL has a user name or password before its host",
	"hint": "take it out; a credential for an origin belongs under credentials in writ.yaml",
} if {
	some origin in input.effect.origins
	contains(origin, "@")
}

# METADATA
# title: domains.ambiguous_path
# description: |
#   Denies a path that servers read in different ways, because it has a `.` or `..` segment, a backslash or a control
#   character. It also denies `%2F`, `;`, `//` and double encoding, unless the origin is in `domains.literal_paths`.
deny contains {
	"rule": "domains.ambiguous_path",
	"message": sprintf("servers read this path in different ways, since it has: %s", [concat(", ", _ambiguities)]),
	"hint": "write it plainly; if this server takes %2F, ; and // as data, list it in domains.literal_paths",
} if {
	count(_ambiguities) > 0
}

deny contains object.remove(reason, ["scope"]) if {
	not lib.asks
	some reason in _link_reasons
}

# The answer of model.inspect expires, so this denial only defers the work.
#
# METADATA
# title: domains.model_unknown
# description: |
#   Denies a prompt unless a `model.inspect` of the last five minutes has said where the model runs. The work is
#   deferred.
deny contains {
	"rule": "domains.model_unknown",
	"message": "the server has not lately said where this model runs",
	"hint": "propose model.inspect first, which agents.NAME.kinds must grant",
	"retry_at": _now,
} if {
	_prompts
	not _inspected
}

# METADATA
# title: domains.cloud_model
# description: |
#   Denies a prompt that the model server would forward to another host, unless `domains.cloud_models` is true.
deny contains {
	"rule": "domains.cloud_model",
	"message": "the server would forward prompts for this model to another host",
	"hint": "name a local model in writ.yaml, or set domains.cloud_models in settings/data.yaml",
} if {
	_prompts
	input.facts.subjects.model.inspected.remote == true
	not _cloud_allowed
}

# METADATA
# title: domains.mcp_server
# scope: rule
# description: |
#   Holds a request that writes to the `url` of an MCP server, or sends JSON-RPC to its origin, since that would bypass
#   the traits of its tools.
hold contains {
	"rule": "domains.mcp_server",
	"message": sprintf("this request goes straight to the MCP server %q, past the traits and pins of its tools", [server]),
	"hint": "call the server's tool instead",
} if {
	server := input.effect.local.mcp_server
	input.effect.writes
}

hold contains reason if {
	lib.asks
	some reason in _link_reasons
}

# METADATA
# description: The origins for which the dialer may accept a loopback or private address, if they name it literally.
# scope: document
private contains origin if {
	some origin in input.effect.origins
	_named(origin)
}

# A person has seen the origin, where `enforcement` makes it a question.
private contains origin if {
	input.approval.state == "approved"
	some rule in input.approval.rules
	rule in {"domains.origin", "domains.route"}
	some origin in input.effect.origins
}

# METADATA
# title: domains.link
# scope: rule
# description: |
#   Denies a link in prose whose origin is not in `agents.NAME.links`, or holds it with `unlisted: hold`. A mail reply
#   may repeat a link exactly as the owner wrote it on that thread, outside any quote.
_link_reasons contains {
	"rule": "domains.link",
	"message": sprintf("the text links to %q, which is not allowed", [substring(link.url, 0, 100)]),
	"hint": sprintf("add its origin to agents.%s.links in settings/data.yaml", [input.agent.name]),
	"scope": _scope(link, _unlisted_links),
} if {
	not lib.tool_call
	some link in array.slice(_unlisted_links, 0, 5)
}

# A tool may fetch a URL or pass it on, so either list will do.
_link_reasons contains {
	"rule": "domains.origin",
	"message": sprintf("the call sends to or names %q, whose origin is not allowed", [substring(link.url, 0, 100)]),
	"hint": sprintf("add its origin to agents.%s.origins in settings/data.yaml", [input.agent.name]),
	"scope": _scope(link, links),
} if {
	"sends" in lib.traits
	links := [link | some link in _unlisted_links; not _tool_may_reach(link)]
	some link in array.slice(links, 0, 5)
}

# Only five are shown, and an approval that is remembered must not cover the rest.
_scope(link, links) := {"destination": link.origin} if {
	link.origin != ""
	count(links) <= 5
} else := null

_tool_may_reach(link) if lib.origin_in(link.origin, _origins)

_tool_may_reach(link) if lib.trusted(link.origin)

_tool_may_reach(link) if {
	_only_fetches
	some route in lib.own_routes
	lib.on_route(route, "GET", link)
}

_only_fetches if not "writes" in lib.traits

_only_fetches if {
	count(lib.sending_parts) > 0
	every part in lib.sending_parts {
		true in {group.fetches | some group in part.groups}
	}
}

_routes_there contains route.name if {
	some route in lib.own_routes
	lib.origin_in(input.effect.url.origin, {route.origin})
}

_ambiguities contains replace(found, "_", " ") if {
	some found in input.effect.url.ambiguous
	not _literal(found)
}

_literal(found) if {
	found in {"encoded_slash", "double_encoding", "semicolon", "double_slash"}
	origins := {lib.normal_origin(entry) | some entry in data.writ.settings.domains.literal_paths}
	lib.origin_in(input.effect.url.origin, origins)
}

# Few actions come to these two. If the denials named the input, the engine would work them out again for each action.
_url := concat("", [input.effect.url.origin, input.effect.url.path])

_now := input.now

_prompts if {
	lib.model_call
	input.action.kind != "model.inspect"
}

_inspected if is_boolean(input.facts.subjects.model.inspected.remote)

_cloud_allowed if data.writ.settings.domains.cloud_models == true

_origins contains lib.normal_origin(entry) if some entry in lib.agent.origins

_links contains lib.normal_origin(entry) if some entry in lib.agent.links

_unlisted_links := [link | some link in input.effect.links; not _may_link(link)]

_may_link(link) if lib.origin_in(link.origin, _links)

_named(origin) if origin in _origins

_named(origin) if {
	lib.model_call
	lib.loopback(origin)
}

_named(origin) if {
	lib.model_call
	origin in {route.origin | some route in lib.own_routes; "model" in route.traits}
}

_named(origin) if origin in {route.origin | some route in lib.routes}

_off_route if {
	input.action.kind == "http.request"
	count(_routes_there) > 0
	not _reachable(input.effect.url.origin)
}

_reachable(origin) if _named(origin)

_reachable(origin) if lib.origin_in(origin, {route.origin | some route in lib.routes})

_reachable(origin) if lib.origin_in(origin, _origins)
