package writ.lib

# What a request from a sandbox does that cannot be taken back. The proxy sees it, whatever a hook saw.
_sandbox_losses contains sprintf("it deletes %q", [_target]) if {
	input.agent.sandboxed
	_deletes
}

_sandbox_losses contains sprintf("it deletes the ref %q of %s", [update.ref, _target]) if {
	some update in input.effect.local.body.git
	update.deletes
}

_sandbox_losses contains sprintf("it may overwrite commits of the ref %q of %s", [update.ref, _target]) if {
	some update in input.effect.local.body.git
	update.rewrites
}

_sandbox_losses contains sprintf("it publishes a release at %q", [_target]) if {
	input.agent.sandboxed
	_publishes
}

_target := substring(concat("", [input.effect.url.origin, input.effect.url.path]), 0, 200)

_deletes if _method == "DELETE"

_deletes if {
	some name, values in input.effect.url.query
	lower(name) == "_method"
	some value in values
	upper(value) == "DELETE"
}

_publishes if regex.match(_publishing, concat(" ", [_method, input.effect.url.path]))

# npm puts a package under its name, and changes one that is there by its revision.
_publishes if {
	_method == "PUT"
	"_attachments" in object.keys(_json_body)
}

_publishing := concat("|", [
	`^PUT .*/-rev/`, # npm
	`^POST (.*/)?legacy/?$`, # PyPI
	`^PUT .*/api/v1/crates/new$`,
	`^POST .*/api/v1/gems$`,
	`^PUT .*\.(jar|pom|war|aar|nupkg)$`,
	`^PUT .*/api/v2/package/?$`, # NuGet
	`^PUT /v2/.+/manifests/`, # a container image
	`^POST .*/repos/[^/]+/[^/]+/releases(/\d+/assets)?$`,
])

# Before a large push, Git tries the server with one that has nothing in it.
_empty_push if {
	input.effect.local.body.git == []
	input.action.params.body_size == 4
}
