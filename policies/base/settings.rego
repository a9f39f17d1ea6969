package writ

# METADATA
# description: |
#   The user's settings laid over the defaults. Maps merge, but a limit, a route or a tool replaces its default whole.
#   Lists of files and of forbidden things add to the defaults, less what `without` names. Other lists replace them, and
#   null removes one.
settings := json.patch(
	json.remove(object.union(json.remove(_default_settings, _whole_entries), _own), _removed),
	[{"op": "add", "path": path, "value": _joined(kept, object.get(_own, path, []))} |
		some path in _adding_lists
		unwanted := object.get(_own, array.concat(["without"], path), [])
		kept := [entry | some entry in object.get(_default_settings, path, []); not entry in unwanted]
	],
)

_default_settings := data.base.settings

default _own := {}

_own := data.settings

_whole_entries contains [section, name] if {
	some section in ["limits", "routes"]
	some name, _ in _own[section]
}

_whole_entries contains ["tools", server, name] if {
	some server, tools in _own.tools
	some name, _ in tools
}

_removed contains path if {
	walk(_own, [path, null])
	path[0] != "custom"
	not path in _adding_lists
	every step in path {
		is_string(step)
	}
}

_adding_lists contains ["patterns", name] if {
	is_object(object.get(_own, "patterns", {}))
	some name in ["keywords", "words", "injections"]
	is_array(_default_settings.patterns[name])
}

_adding_lists contains ["files", name] if {
	is_object(object.get(_own, "files", {}))
	some name, _ in _default_settings.files
}

_adding_lists contains ["commands", name, "unless"] if {
	is_object(object.get(_own, "commands", {}))
	some name, group in _default_settings.commands
	is_array(group.unless)
	is_object(object.get(_own, ["commands", name], {}))
}

# A value that is no list stays, so that Writ can say what is wrong with it.
_joined(kept, added) := array.concat(kept, [entry | some entry in added; not entry in kept]) if {
	is_array(added)
} else := [] if {
	added == null
} else := added
