package writ.lib

# METADATA
# description: The call hands its argument command to a shell.
shell_call if _tool.commands == true

# METADATA
# description: |
#   The simple commands that the call could run, by their index. Each is a part as the input has it, with its `groups`
#   from the settings, whether it is `known`, its `name` and its `traits`. What only looks like a command among the
#   words of another counts if that other one is unknown.
parts[i] := object.union(part, {"traits": _part_traits(i, part)}) if some i, part in _counted_parts

# METADATA
# description: The settings know each command that the call could run.
known_command if {
	shell_call
	count(parts) > 0
	not input.effect.local.command.unreadable
	every part in parts {
		part.known
		not part.opaque
	}
}

# METADATA
# description: The hosts that a part names, other than this machine.
remote_hosts(part) := [host | some host in part.hosts; not host.loopback]

# METADATA
# description: The part connects to this machine and to no other.
stays_here(part) if {
	part.addressed
	remote_hosts(part) == []
}

# METADATA
# description: The beginning of a part, in quotes, for a message.
quoted(part) := sprintf("%q", [substring(concat(" ", part.words), 0, 100)])

# An input that was recorded or written without parts has at most one.
_given_parts := input.effect.local.command.parts if {
	is_array(input.effect.local.command.parts)
} else := [{"words": input.effect.local.command.words, "text": lower(input.effect.local.command.flat)}] if {
	input.effect.local.command.compound == false
}

_grouped_parts[i] := object.union(part, {"groups": groups, "known": known, "name": name}) if {
	some i, part in _given_parts
	matches := _matches(part)
	groups := {group | some [group, _] in matches}
	names := {prefix | some [group, prefix] in matches; _makes_known(group)} | _plain(part)
	known := _is_known(names, part)
	name := max(names | {word | some word in array.slice(part.words, 0, 1)})
}

default _is_known(_, _) := false

# A variable can name another program for a known one to run, or another host for it to reach.
_is_known(names, part) if {
	count(names) > 0
	every variable in object.get(part, "variables", []) {
		not _steers(variable)
	}
}

_steers(variable) if {
	regex.match(_steering, variable)
	not regex.match(`^\w+=(|true|false|:|cat|less|echo|/dev/null|localhost|127\.0\.0\.1|unix:\S*)$`, variable)
}

_steering := concat("", [
	`(?i)^(git_(ssh\w*|\w*editor|pager|external_diff|askpass|proxy_command|exec_path|config_(value_\d+|parameters))|`,
	`editor|visual|(man|gh_)?pager|lessopen|ssh_askpass|bash_env|ld_preload|(https?|all)_proxy|`,
	`(pg|mysql_|gh_|docker_)host)=`,
])

_counted_parts[i] := part if {
	some i, part in _grouped_parts
	not _guessed_in_vain(part)
}

_guessed_in_vain(part) if _grouped_parts[part.guessed_from].known

# Redirections alone run nothing, and any program may be asked for its help.
_plain(part) := {""} if {
	part.words == []
} else := {part.words[0]} if {
	count(part.words) == 2
	part.words[1] in {"--help", "--version"}
	not contains(part.words[0], "/")
} else := set()

# A group that only adds a question says nothing of what else a command does.
_makes_known(group) if {
	not group.asks
	not group.interactive
}

# Each element is a group, and its prefix that the part has. An unknown program may be a wrapper, so a
# question about any command among its words applies to it too.
_matches(part) := found if {
	found := _prefixed(part.words, part, 0) | _as_written(part)
	some [group, _] in found
	_makes_known(group)
} else := (_prefixed(part.words, part, 0) | _for_unknown(part)) | {[group, prefix] |
	some i, word in array.slice(part.words, 0, 12)
	some [group, prefix] in _prefixed(array.concat([_base_name(word)], array.slice(part.words, i + 1, 100)), part, 0)
	group.asks
}

_base_name(word) := regex.replace(word, `^\S*/`, "")

_as_written(part) := _prefixed(array.concat(lead, arguments), part, count(lead)) if {
	lead := split(part.written, " ")
	arguments := array.slice(part.words, 1, count(part.words))
} else := set()

_for_unknown(part) := {[group, ""] |
	some group in data.writ.settings.commands
	group.unknown
	_fits(group, part.words, [], part)
}

_prefixed(words, part, shortest) := {[group, prefix] |
	regex.match(`^[^-\s]`, words[0])
	contains(_all_prefixes, concat("", ["\n", words[0], " "]))
	some group in data.writ.settings.commands
	strings.any_prefix_match(group.prefixes, words[0])
	some prefix in group.prefixes
	startswith(prefix, words[0])
	first := split(prefix, " ")
	count(first) >= shortest
	_begins(group, words, first)
	_fits(group, words, first, part)
}

# Most words of an unknown program begin no prefix, and one search of this spares them a turn through the groups.
_all_prefixes := concat("", [sprintf("\n%s ", [concat(" \n", group.prefixes)]) |
	some group in data.writ.settings.commands
])

_begins(_, words, first) if array.slice(words, 0, count(first)) == first

# Where a match can only add care, options may stand between the words of a prefix.
_begins(group, words, first) if {
	first[count(first) - 1] in words
	_adds_care(group)
	between := `\E( [-+]\S*( [^-\s]\S*)?)* \Q`
	regex.match(concat("", [`^\Q`, concat(between, first), `\E( |$)`]), _line(words))
}

_adds_care(group) if group.asks

_adds_care(group) if "sends" in group.traits

# A space inside a word must not pass for the end of it.
_line(words) := concat(" ", [regex.replace(word, `\s`, "_") | some word in words])

_fits(group, words, first, part) if {
	not _excepted(group, words)
	not _lacks_word(group, words, first)
	not _has_wrong_text(group, part)
}

_excepted(group, words) if {
	not group.asks
	strings.any_prefix_match(words, group.unless)
}

# Only a whole word lifts a question: --dry-run does, and --dry-run=false does not.
_excepted(group, words) if {
	some word in group.unless
	word in words
}

_excepted(group, words) if {
	shape := sprintf(`^(?:%s)$`, [group.only])
	not regex.match(shape, _line(words))
}

_lacks_word(group, words, first) if {
	shape := sprintf(`(?:^| )(?:%s)(?: |$)`, [group.word])
	not regex.match(shape, _line([word | some word in words; not word in first]))
}

_has_wrong_text(group, part) if {
	pattern := group.having
	not regex.match(pattern, part.text)
}

_has_wrong_text(group, part) if regex.match(group.lacking, part.text)

_part_traits(i, part) := traits - {"untrusted" | stays_here(part); not _reads_outside(i)} if {
	named := [host | some host in remote_hosts(part); host.sure]
	traits := union({
		{trait | some group in part.groups; some trait in group.traits},
		{trait | count(named) > 0; some group in part.groups; some trait in group.remote},
		{trait | _reads_outside(i); some group in part.groups; some trait in group.outside},
		{trait | not part.known; some trait in ["writes", "sends", "private"]},
		{"untrusted" | not part.known; count(remote_hosts(part)) > 0},
		{"private" | part.expands},
		{trait | some path in _paths_of[i]; some trait in _use_traits(path)},
	})
}

_paths_of[path.part] contains path if some path in input.effect.local.paths

_paths_of[0] contains path if {
	not input.effect.local.command.parts
	some path in input.effect.local.paths
}

_reads_outside(i) if {
	some path in _paths_of[i]
	_others_text(path)
}

_use_traits(path) := {"writes"} if {
	path.use in {"write", "move", "remove", "discard"}
} else := {"private"} | {"untrusted" | _others_text(path)} if {
	path.use == "read"
} else := set()
