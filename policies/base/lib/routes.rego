package writ.lib

# METADATA
# description: An origin from the settings, as the engine normalises those of an action.
normal_origin(entry) := regex.replace(undotted, _default_port, "$1$2$3$4") if {
	undotted := regex.replace(trim_suffix(lower(entry), "/"), `\.(:\d+)?$`, "$1")
}

# METADATA
# description: The origin is among normalised entries, or below one such as https://*.example.com.
# scope: document
origin_in(origin, entries) if origin in entries

origin_in(origin, entries) if {
	not contains(origin, "@")
	some entry in entries
	[scheme, suffix] := split(entry, "*")
	startswith(origin, scheme)
	endswith(origin, suffix)
}

# METADATA
# description: The entries of the agent's routes, each with its `name` and its normalised `origin`.
own_routes contains route if {
	some name in agent.routes
	some route in _routes[name]
}

# METADATA
# description: Those of them that grant this request.
routes contains route if {
	some route in own_routes
	_takes_request(route)
}

# METADATA
# description: What the request would do that cannot be taken back, each in a few words.
request_losses := _sandbox_losses if {
	count(_sandbox_losses) > 0
} else := {sprintf("%s %q is on a route that destroys", [_method, _target]) | "destroys" in _request_traits}

# METADATA
# description: The route has a method, and the origin and path of a URL.
on_route(route, method, url) if {
	origin_in(url.origin, {route.origin})
	method in {upper(listed) | some listed in object.get(route, "methods", [method])}
	some pattern in object.get(route, "paths", ["/**"])
	regex.match(concat("", ["^", glob_regex(pattern), "$"]), url.path)
}

_default_port := `^(?:(https://.*):443|(http://.*):80|(imaps://.*):993|(smtps://.*):465)$`

_routes[name] contains object.union(entry, {"name": name, "origin": normal_origin(entry.origin)}) if {
	some name, route in data.writ.settings.routes
	some entry in _as_list(route)
}

_as_list(route) := route if {
	is_array(route)
} else := [route]

_method := upper(input.action.params.method) if input.action.kind == "http.request"

_takes_request(route) if {
	on_route(route, _method, input.effect.url)
	not _poses_as_other_method
}

# Many servers take this parameter for the method, and a GET that writes has that or a body.
_poses_as_other_method if "_method" in {lower(name) | some name, _ in input.effect.url.query}

_poses_as_other_method if {
	_method in {"GET", "HEAD"}
	input.effect.writes
}

# What any definition says of private data or of harm holds, also where the agent has the whole origin.
_request_traits := set() if {
	_empty_push
} else := (_granted_traits | {"destroys" | count(_sandbox_losses) > 0}) | {trait |
	some [route, trait] in _binding_traits
	on_route(route, _method, input.effect.url)
} if {
	input.action.kind == "http.request"
}

# It reads no input, so the engine works it out once.
_binding_traits contains [route, trait] if {
	some entries in _routes
	some route in entries
	some trait in ({"private", "destroys"} & {trait | some trait in route.traits})
}

_granted_traits := {trait | some route in routes; not _gives_way(route); some trait in _route_traits(route)} if {
	count(routes) > 0
} else := _usual_traits

# Within one route, an entry without paths is for those that no other entry names.
_gives_way(route) if {
	not route.paths
	some other in routes
	other.name == route.name
	other.paths
}

_usual_traits := {"sends", "untrusted"} | {"writes" | input.effect.writes}

_route_traits(route) := union({
	{trait | some trait in route.traits},
	{"writes" | not _method in {"GET", "HEAD", "OPTIONS", "POST"}},
	{"sends" | _has_other_query(route)},
	{trait | "model" in route.traits; _provider_reaches_out; some trait in ["sends", "untrusted"]},
}) if {
	is_array(route.traits)
} else := _usual_traits

_has_other_query(route) if {
	plain := route.query
	some name, _ in input.effect.url.query
	not name in plain
}
