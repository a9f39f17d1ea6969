package writ.rules.harm_test

import data.writ.fixtures
import data.writ.rules.harm

_guarded := fixtures.changed(fixtures.call, {"agent/tier": "guarded", "settings/autonomy/must_earn": false})

_reasons(first, changes) := reasons if {
	world := fixtures.changed(fixtures.changed(_guarded, first), changes)
	reasons := harm.hold with input as world with data.writ.settings as world.settings
}

_holds(first, changes) := fixtures.names(_reasons(first, changes))

_at(paths) := {"effect/local/paths": [fixtures.path_with(object.union({"part": 0}, fields)) | some fields in paths]}

_elsewhere(short, use) := {"short": short, "named": short, "where": "elsewhere", "use": use}

test_a_removal_is_asked_about_unless_it_is_small_or_disposable[name] if {
	folder := {"use": "remove", "many": true}
	some name, [paths, says] in {
		"a file": [[{"use": "remove"}], ""],
		"a folder": [[folder], `removes "./a" and all in it`],
		"a pattern": [[object.union(folder, {"short": "./*"})], "all that matches"],
		"build output": [[object.union(folder, {"short": "./web/dist/a"})], ""],
		"the same name elsewhere": [[_elsewhere("~/dist", "remove")], `the file "~/dist"`],
		"a cache": [[_elsewhere("~/.cache/a", "remove")], ""],
		"a temporary folder": [[object.union(folder, {"where": "temporary"})], ""],
		"a variable": [[object.union(folder, {"where": "unknown", "short": "$A"})], "cannot tell"],
		"a database": [[{"use": "remove", "short": "./a.db"}], "./a.db"],
		"a key file": [[{"use": "remove", "short": "./.env"}], "./.env"],
		"changes": [[{"use": "discard", "many": true}], "uncommitted changes"],
		"ten files": [[{"use": "remove", "short": sprintf("./%d", [n])} | some n in numbers.range(1, 10)], ""],
		"eleven": [[{"use": "remove", "short": sprintf("./%d", [n])} | some n in numbers.range(1, 11)], "11 files"],
		"five folders": [[object.union(folder, {"short": sprintf("./%d", [n])}) | some n in numbers.range(1, 5)], "2 more"],
		"a renamed folder": [[{"use": "move", "many": true}, {"use": "write"}], ""],
		"one moved away": [[{"use": "move", "many": true}, {"use": "write", "where": "temporary"}], "all in it"],
	}
	reasons := _reasons(fixtures.shell(["rm"]), _at(paths))
	[[reason.rule, contains(reason.message, says)] | some reason in reasons] == [["harm.destroys", true] | says != ""]
}

test_files_that_matter_are_asked_about[name] if {
	some name, [path, want] in {
		"a key": [{"use": "read", "short": "./.env.local"}, ["harm.key_file"]],
		"one in a folder": [_elsewhere("~/.ssh/id", "mention"), ["harm.key_file"]],
		"its name alone": [_elsewhere("~/.ssh/id", "list"), []],
		"an example": [{"use": "read", "short": "./.env.example"}, []],
		"a hook": [{"use": "write", "short": "./.git/modules/a/hooks/pre-push"}, ["harm.runs_later"]],
		"a removed hook": [{"use": "remove", "short": "./.git/hooks/pre-push"}, ["harm.runs_later"]],
		"outside": [_elsewhere("/etc/hosts", "write"), ["harm.outside"]],
		"a writable folder": [_elsewhere("~/notes/a", "write"), []],
		"the folder that it starts in": [_elsewhere("/etc", "open"), []],
	}
	_holds(fixtures.shell(["rm"]), _at([path])) == want
}

test_a_tools_traits_say_what_it_does_to_its_path[name] if {
	some name, [traits, built_in, path, want] in {
		"reading a key": [["private"], false, {"short": "./.env"}, ["harm.key_file"]],
		"writing one": [["writes"], true, {"short": "./.env"}, []],
		"writing outside": [["writes"], true, _elsewhere("/etc/a", "open"), ["harm.outside"]],
		"a server's own path": [["writes"], false, _elsewhere("/etc/a", "open"), []],
	}
	local := {"built_in": built_in, "paths": [fixtures.path_with(path)]}
	_holds({"effect/local": local}, {"settings/tools/box/tool": traits}) == want
}

test_of_too_many_questions_a_few_are_shown_and_none_is_remembered if {
	paths := [_elsewhere(sprintf("/%d/a", [n]), "write") | some n in numbers.range(1, 11)]
	[reason.scope | some reason in _reasons(fixtures.shell(["rm"]), _at(paths))] == [null, null, null, null, null]
}

test_a_tool_destroys_by_its_name_or_its_entry[name] if {
	some name, [tool, entry, changes, want] in {
		"deleting": ["deleteFile", ["writes"], {}, true],
		"a password": ["update_password", ["writes"], {}, true],
		"a list": ["list_roles", ["writes"], {}, false],
		"no write": ["delete_file", ["private"], {}, false],
		"opted out": ["delete_file", {"traits": ["writes"], "destroys": false}, {}, false],
		"listed": ["restart", ["destroys"], {}, true],
		"its action": ["manage", ["writes"], {"action/params/arguments": {"action": "remove"}}, true],
		"its SQL": ["run", ["writes"], {"action/params/arguments": {"sql": "drop table a"}}, true],
		"its server's word": ["run", null, {"effect/local/destructive": true}, true],
		"the settings' word": ["run", ["writes"], {"effect/local/destructive": true}, false],
	}
	first := {"action/params/tool": tool, "settings/tools/box": {tool: entry}}
	_holds(first, changes) == ["harm.destroys" | want]
}

test_at_auto_harm_is_held_only_after_untrusted_text[name] if {
	some name, [run, want] in {"before": [{}, []], "after": [{"flow:untrusted": {}}, ["harm.destroys"]]}
	_holds(fixtures.shell(["git", "reset", "--hard"]), {"agent/tier": "auto", "facts/run": run}) == want
}

test_what_cannot_be_read_or_seen_is_held_at_auto_too[name] if {
	group := "settings/commands/more"
	unseen := "settings/tools/box/tool/unseen_input"
	waits := {"traits": [], "interactive": true, "prefixes": ["rm"]}
	some name, [fields, changes, want] in {
		"unparsed": [{}, {"effect/local/command/unreadable": "a quote is open"}, ["harm.unreadable"]],
		"opaque": [{"opaque": true}, {}, ["harm.unreadable"]],
		"known to be": [{"opaque": true}, {"settings/commands/works/opaque": true}, []],
		"interactive": [{}, {group: waits, unseen: true}, ["harm.interactive"]],
		"with its input": [{"fed": true}, {group: waits, unseen: true}, []],
		"in another host": [{}, {group: waits}, []],
	}
	_holds(fixtures.line([fixtures.part_with(["rm"], fields)]), object.union(changes, {"agent/tier": "auto"})) == want
}

test_a_group_can_ask_without_destroying if {
	group := {"traits": [], "asks": "runs later", "prefixes": ["crontab"]}
	_holds(fixtures.shell(["crontab"]), {"settings/commands/more": group}) == ["harm.command"]
}
