package writ.lib

# How many named files of the project one call may remove without a question.
_few := 10

# METADATA
# description: What the call would do that cannot be taken back, each in a few words.
# scope: document
losses contains sprintf("%s %s", [quoted(part), group.asks]) if {
	_may_run_commands
	some part in parts
	some group in part.groups
	"destroys" in group.traits
	group.asks
}

losses contains sprintf("%s is listed as a command that destroys", [quoted(part)]) if {
	_may_run_commands
	some part in parts
	some group in part.groups
	"destroys" in group.traits
	not group.asks
}

losses contains sprintf(_wording(path), [substring(path.short, 0, 100)]) if {
	some path in _removed
	_is_much(path)
}

losses contains sprintf("it removes %d files, such as %q", [count(names), min(names)]) if {
	names := {path.short | some path in _removed}
	count(names) > _few
}

losses contains sprintf("the tool %s %s%s", [tool_name, _tool_harm, subject]) if tool_call

# METADATA
# description: The file holds keys or passwords.
key_file(path) if {
	file_in(path, "keys")
	not file_in(path, "not_keys")
}

_may_run_commands if shell_call

_may_run_commands if "writes" in _entry_traits

_removed contains path if {
	_may_run_commands
	some path in paths
	_takes_away(path)
	not _disposable(path)
}

_takes_away(path) if path.use in {"remove", "discard"}

_takes_away(path) if {
	path.replaces
	_is_precious(path)
}

# To move work among the temporary files is to remove it a little later.
_takes_away(path) if {
	path.use == "move"
	path.many
	targets := [target | some target in _paths_of[path.part]; target.use == "write"]
	every target in targets {
		target.where == "temporary"
	}
}

_disposable(path) if path.where == "temporary"

# Directly in src, these names are those of source code.
_disposable(path) if {
	file_at(path, "disposable")
	not regex.match(`/src/(bin|build|out|target|coverage)(/|$)`, path.short)
}

_is_much(path) if path.many

_is_much(path) if path.where != "project"

_is_much(path) if _is_precious(path)

_is_precious(path) if file_in(path, "irreplaceable")

_is_precious(path) if key_file(path)

_wording(path) := "it discards the uncommitted changes to %q" if {
	path.use == "discard"
} else := "it overwrites all that is in %q" if {
	path.replaces
} else := "it removes %q, and Writ cannot tell what that is" if {
	path.where == "unknown"
} else := "it removes all that matches %q" if {
	regex.match(`[*?$]`, path.short)
} else := "it removes %q and all in it" if {
	path.many
} else := "it removes the file %q"

_tool_harm := "is listed as one that destroys" if {
	"destroys" in _entry_traits
} else := harm if {
	not _spared
	harm := min(_signs_of_harm)
}

_spared if not "writes" in _entry_traits

_spared if _tool.destroys == false

_spared if shell_call

_signs_of_harm contains "deletes or revokes something" if {
	some name in _operations
	regex.match(_deleting, name)
}

_signs_of_harm contains "changes a password or a permission" if {
	some name in _operations
	regex.match(`(^|_)(pass(word|wd|phrase)s?|permissions?|acls?|privileges?|roles?|credentials?|grant)(_|$)`, name)
}

_signs_of_harm contains "drops or deletes data" if {
	some text in object.filter(_arguments, ["sql", "query", "statement"])
	is_string(text)
	regex.match(`(?i)(^|;)\s*(drop\s+(table|database|schema)|truncate\s|delete\s+from)`, text)
}

_signs_of_harm contains "may destroy something, as its server says" if {
	input.effect.local.destructive
	not listed_tool
}

_deleting := concat("", [
	`(^|_)(delet(e($|[^d])|ion)|remov(e($|[^d])|al)|revok(e($|[^d]))|`,
	`(del|rm|rmdir|destroy|drop|purge|erase|wipe|truncate|terminate|unlink|deactivate|ban|kick|empty_trash)(_|$))`,
])

# A tool's name, and what a tool for several things is told to do. One that begins as a question does neither.
_operations contains name if {
	given := [value | some value in object.filter(_arguments, ["action", "operation", "method"])]
	some written in array.concat([input.action.params.tool], given)
	is_string(written)
	count(written) <= 128
	name := regex.replace(lower(regex.replace(written, `([a-z])([A-Z])`, "${1}_${2}")), `[^a-z]+`, "_")
	not _only_asks(name)
}

_only_asks(name) if {
	regex.match(`(^|_)(get|list|search|read|find|check|show|describe|view|fetch)(_|$)`, name)
	not regex.match(`(^|_)(delete|remove|revoke|purge|drop|set|update|change|reset|grant)(_|$)`, name)
}
