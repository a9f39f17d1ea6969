package writ.lib_test

import data.writ.fixtures

_unknown := {"writes", "sends", "private"}

_read_outside := fixtures.path_with({"outside": true, "short": "/etc/a", "use": "read", "part": 0})

test_a_command_has_the_traits_of_every_group_that_it_fits[name] if {
	looks := "settings/commands/looks"
	some name, [words, changes, want] in {
		"one word": [["ls", "-l"], {}, {"private"}],
		"two groups": [["git", "log"], {}, {"private", "writes"}],
		"outside": [["ls"], {"effect/local/paths": [_read_outside]}, {"private", "untrusted"}],
		"own notes": [["ls"], {"effect/local/paths": [object.union(_read_outside, {"short": "~/notes/a"})]}, {"private"}],
		"a redirection": [[], {"effect/local/paths": [fixtures.path_with({"use": "write", "part": 0})]}, {"writes"}],
		"a longer name": [["lsof"], {}, _unknown],
		"not first": [["frob", "ls"], {}, _unknown],
		"its help": [["frob", "--help"], {}, set()],
		"an exception": [["ls", "--run=x"], {}, _unknown],
		"its shape": [["ls", "a -b"], {concat("/", [looks, "only"]): `ls \S+`}, {"private"}],
		"another shape": [["ls", "a", "-b"], {concat("/", [looks, "only"]): `ls \S+`}, _unknown],
		"without a text": [["ls", "a"], {concat("/", [looks, "having"]): "b"}, _unknown],
		"with a text": [["ls", "a"], {concat("/", [looks, "lacking"]): "a"}, _unknown],
		"harm": [["git", "-c", "a", "reset", "--hard"], {}, {"writes", "destroys"}],
		"without its word": [["git", "reset"], {}, {"writes"}],
		"a dry run": [["git", "reset", "--hard", "--dry-run"], {}, {"writes"}],
		"no dry run": [["git", "reset", "--hard", "--dry-run=false"], {}, {"writes", "destroys"}],
		"an unknown wrapper": [["frob", "/x/git", "reset", "--hard"], {}, (_unknown | {"destroys"})],
		"any unknown one": [["frob", "--hard"], {"settings/commands/resets/unknown": true}, (_unknown | {"destroys"})],
		"a group of the user's": [["ls"], {concat("/", [looks, "traits"]): ["destroys"]}, {"destroys"}],
		"unreadable": [["ls"], {"effect/local/command/unreadable": "why"}, _every_trait],
		"no shell": [["ls"], {"settings/tools/box/tool": {"commands": false}}, _every_trait],
	}
	world := fixtures.changed(fixtures.call, fixtures.shell(words))
	_answer(fixtures.changed(world, changes)).traits == want
}

test_the_parts_of_a_line_are_joined[name] if {
	ls := fixtures.part_with(["ls"], {})
	remote := fixtures.reaching("https://a.example")
	here := {"addressed": true, "hosts": [{"url": "http://localhost", "origin": "http://localhost", "loopback": true}]}
	guess := fixtures.part_with(["git", "reset", "--hard"], {"guessed_from": 0})
	some name, [parts, want] in {
		"none": [[], set()],
		"two": [[ls, fixtures.part_with(["rm"], {})], {"private", "writes"}],
		"an unknown one at a host": [[fixtures.part_with(["frob"], remote)], _every_trait],
		"a known one at a host": [[fixtures.part_with(["git"], remote)], {"writes", "sends"}],
		"this machine": [[fixtures.part_with(["curl"], here)], {"sends"}],
		"a variable": [[fixtures.part_with(["rm"], {"expands": true})], {"writes", "private"}],
		"as written": [[fixtures.part_with(["log"], {"written": "git log"})], {"private"}],
		"its wrapper alone": [[fixtures.part_with(["frob"], {"written": "ls frob"})], _unknown],
		"a guess in a known one": [[ls, guess], {"private"}],
		"a guess in an unknown one": [[fixtures.part_with(["frob"], {}), guess], (_unknown | {"destroys"})],
	}
	_says(fixtures.line(parts)).traits == want
}

test_an_input_without_parts_is_one_command_or_is_unknown[name] if {
	some name, [compound, want] in {"simple": [false, {"private", "untrusted"}], "compound": [true, _every_trait]}
	_says({
		"settings/tools/box/tool": {"commands": true},
		"effect/local/command": {"words": ["ls"], "compound": compound, "flat": "ls"},
		"effect/local/paths": [object.remove(_read_outside, ["part", "use"])],
	}).traits == want
}

test_only_what_sends_has_links_and_only_what_does_not_may_keep_a_key if {
	remote := fixtures.reaching("https://a.example")
	sending := _says(fixtures.line([fixtures.part_with(["curl"], remote)]))
	[sending.links, sending.verbatim] == [{"https://a.example"}, false]
	listing := _says(fixtures.line([fixtures.part_with(["ls"], remote)]))
	[listing.links, listing.verbatim, listing.listed] == [set(), true, true]
	[_says({}).links, _says({}).listed] == [null, false]
	_says({"settings/tools/box/tool": {"incidental": ["note"]}}).incidental == {"note"}
}
