package writ.lib

# METADATA
# description: The paths of the call, less those of what only looked like a command.
paths contains path if {
	some path in input.effect.local.paths
	not _of_dropped_part(path)
}

# METADATA
# description: The path is on a list under files in the settings, or is in a folder that is.
# scope: document
file_in(path, list) if file_at(path, list)

file_in(path, list) if {
	some name in {path.short, replace(path.named, `\`, "/")}
	regex.match(_file_patterns[list].anywhere, name)
}

# METADATA
# description: The same, where an entry that names no place counts only in the project.
# scope: document
file_at(path, list) if regex.match(_file_patterns[list].placed, path.short)

file_at(path, list) if {
	not regex.match(`^[/~]|(^|/)\.\.(/|$)`, path.short)
	regex.match(_file_patterns[list].anywhere, path.short)
}

# METADATA
# description: A regex for a path with wildcards, where * stays within one segment and ** is any number of them.
glob_regex(pattern) := strings.replace_n(
	{"\u0001": "(?:/.*)?", "\u0002": "/[^/]+", "*": "[^/]*"},
	replace(replace(regex.replace(pattern, `[.+?()|^$\[\]{}\\]`, `\$0`), "/**", "\u0001"), "/*", "\u0002"),
)

_file_patterns[list] := {
	"placed": _any_of(`^`, [entry | some entry in entries; regex.match(`^[~.]?/`, entry)]),
	"anywhere": _any_of(`(?:^|/)`, [entry | some entry in entries; not regex.match(`^[~.]?/`, entry)]),
} if {
	some list, entries in data.writ.settings.files
}

# The first alternative matches nothing, so that an empty list does.
_any_of(start, entries) := sprintf(`(?i)%s(?:\z.%s)(?:/|$)`, [start, replace(glob_regex(lines), "\n", "|")]) if {
	lines := regex.replace(concat("\n", array.concat([""], entries)), `(?m)/$`, "")
}

_of_dropped_part(path) if {
	i := path.part
	not _counted_parts[i]
}

# An input without parts also lists each piece of a message.
_of_dropped_part(path) if {
	path.loose
	not input.effect.local.command.parts
	known_command
}

_others_text(path) if {
	path.outside
	not path.loose
	object.get(path, "use", "read") in {"read", "mention", "open"}
	not file_in(path, "trusted")
}
