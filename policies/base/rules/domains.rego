# METADATA
# title: domains
# description: Where an agent may connect, which links its prose may hold, and which models it may prompt.
package writ.rules.domains

import data.writ.lib

deny contains {
	"rule": "domains.origin",
	"message": sprintf("%q is not an allowed origin", [origin]),
	"hint": sprintf("add it to agents.%s.origins in settings/data.yaml", [input.agent.name]),
} if {
	some origin in input.effect.origins
	not contains(origin, "@")
	not _reachable(origin)
}

deny contains {
	"rule": "domains.user_info",
	"message": "the URL has a user name or password before its host",
	"hint": "take it out; a credential for an origin belongs under credentials in writ.yaml",
} if {
	some origin in input.effect.origins
	contains(origin, "@")
}

deny contains {
	"rule": "domains.ambiguous_path",
	"message": sprintf("servers read this path in different ways, since it has: %s", [concat(", ", _ambiguities)]),
	"hint": "write it plainly; if this server takes %2F, ; and // as data, list it in domains.literal_paths",
} if {
	count(_ambiguities) > 0
}

deny contains {
	"rule": "domains.link",
	"message": sprintf("the text links to %q, which is not allowed", [substring(link.url, 0, 100)]),
	"hint": sprintf("add its origin to agents.%s.links in settings/data.yaml", [input.agent.name]),
} if {
	not lib.tool_call
	some link in array.slice(_unlisted_links, 0, 5)
}

deny contains reason if {
	not _asks
	some reason in _tool_reasons
}

# The answer of model.inspect expires, so this denial only defers the work.
deny contains {
	"rule": "domains.model_unknown",
	"message": "the server has not lately said where this model runs",
	"hint": "propose model.inspect first, which agents.NAME.kinds must grant",
	"retry_at": input.now,
} if {
	_prompts
	not _inspected
}

deny contains {
	"rule": "domains.cloud_model",
	"message": "the server would forward prompts for this model to another host",
	"hint": "name a local model in writ.yaml, or set domains.cloud_models in settings/data.yaml",
} if {
	_prompts
	input.facts.subjects.model.inspected.remote == true
	not _cloud_allowed
}

hold contains reason if {
	_asks
	some reason in _tool_reasons
}

# METADATA
# description: The origins for which the dialer may accept a loopback or private address, if they name it literally.
private contains origin if {
	some origin in input.effect.origins
	_named(origin)
}

# A tool may fetch a URL or pass it on, so either list will do.
_tool_reasons contains {
	"rule": "domains.origin",
	"message": sprintf("the call sends to or names %q, whose origin is not allowed", [substring(link.url, 0, 100)]),
	"hint": sprintf("add its origin to agents.%s.origins in settings/data.yaml", [input.agent.name]),
} if {
	"sends" in lib.traits
	some link in array.slice([link | some link in _unlisted_links; not _listed(link.origin, _origins)], 0, 5)
}

_ambiguities contains replace(found, "_", " ") if {
	some found in input.effect.url.ambiguous
	not _literal(found)
}

_literal(found) if {
	found in {"encoded_slash", "double_encoding", "semicolon", "double_slash"}
	_listed(input.effect.url.origin, {_normal(entry) | some entry in data.writ.settings.domains.literal_paths})
}

_asks if lib.agent.unlisted == "hold"

_prompts if {
	lib.model_call
	input.action.kind != "model.inspect"
}

_inspected if is_boolean(input.facts.subjects.model.inspected.remote)

_cloud_allowed if data.writ.settings.domains.cloud_models == true

_origins contains _normal(entry) if some entry in lib.agent.origins

_links contains _normal(entry) if some entry in lib.agent.links

_unlisted_links := [link | some link in input.effect.links; not _may_link(link)]

_may_link(link) if _listed(link.origin, _links)

_named(origin) if origin in _origins

_named(origin) if {
	lib.model_call
	lib.loopback(origin)
}

_reachable(origin) if _named(origin)

_reachable(origin) if _listed(origin, _origins)

_listed(origin, entries) if origin in entries

_listed(origin, entries) if {
	not contains(origin, "@")
	some entry in entries
	[scheme, suffix] := split(entry, "*")
	startswith(origin, scheme)
	endswith(origin, suffix)
}

_default_port := `^(?:(https://.*):443|(http://.*):80|(imaps://.*):993|(smtps://.*):465)$`

# The engine normalises the action's origins in the same way.
_normal(entry) := regex.replace(undotted, _default_port, "$1$2$3$4") if {
	undotted := regex.replace(trim_suffix(lower(entry), "/"), `\.(:\d+)?$`, "$1")
}
