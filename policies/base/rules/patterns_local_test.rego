package writ.rules.patterns_test

import data.writ.fixtures

_tool := fixtures.changed(_write, {
	"action": fixtures.call.action,
	"agent/tier": "guarded",
	"settings/tools": {"box": {"tool": ["writes"]}},
	"settings/commands": fixtures.call.settings.commands,
	"settings/patterns/credentials/long": {"pattern": `ll-[\w-]{12,}`},
	"settings/patterns/credentials/block": {"pattern": `begin[^;]*end`},
	"effect/local": {"paths": []},
})

_verdicts(text, changes) := [fixtures.names(result.deny), fixtures.names(result.hold)] if {
	result := _patterns(_tool, text, changes)
}

_at(path, text) := object.union(_data(text), {"path": path})

test_a_key_in_a_tools_call_is_judged_by_where_it_goes[name] if {
	passes := [[], []]
	held := [[], ["patterns.credential"]]
	denied := [["patterns.credential"], []]
	kept := {"effect/verbatim": true}
	sends := {"settings/tools/box/tool": ["sends"]}
	asks := {"settings/agents/bot/unlisted": "hold"}
	patch := "*** Begin Patch\n-[CREDENTIAL:long]\n+a"
	some name, [text, changes, want] in {
		"an example": [_data("ll-your-key-goes-here"), {}, passes],
		"a key that only says so": [_data("ll-0123456789abcdef-example"), {}, denied],
		"an example that leaves": [_data("ll-your-key-goes-here"), sends, denied],
		"the same, asking": [_data("ll-your-key-goes-here"), object.union(sends, asks), held],
		"a key in a file": [_data("[CREDENTIAL:long]"), kept, held],
		"its marker alone": [_data("[CREDENTIAL:long]"), {}, denied],
		"taken out": [_at("/arguments/old_string", "[CREDENTIAL:long]"), kept, passes],
		"searched for": [_data("[CREDENTIAL:long]"), object.union(kept, {"settings/tools/box/tool": []}), passes],
		"taken out by a patch": [_at("/arguments/patch", patch), kept, passes],
		"put in by one": [_at("/arguments/patch", replace(patch, "\n-", "\n+")), kept, held],
		"several words in a command": [_at("/arguments/command", "[CREDENTIAL:block]"), kept, denied],
	}
	_verdicts(text, changes) == want
}

test_a_keyword_counts_only_in_the_part_that_posts_it[name] if {
	remote := fixtures.reaching("https://a.example")
	asks := {"settings/agents/bot/unlisted": "hold"}
	curl := fixtures.part_with(["curl", "motto"], remote)
	some name, [parts, changes, want] in {
		"posted": [[curl], {}, [["patterns.keyword"], ["patterns.keyword"]]],
		"posted, asking": [[curl], asks, [[], ["patterns.keyword"]]],
		"beside it": [[fixtures.part_with(["ls", "motto"], {}), fixtures.part_with(["curl"], remote)], {}, [[], []]],
		"an unknown program": [[fixtures.part_with(["frob", "motto"], {})], {}, [[], []]],
		"one that names a host": [[fixtures.part_with(["frob", "motto"], remote)], asks, [[], ["patterns.keyword"]]],
	}
	_verdicts(_data("motto"), object.union(fixtures.line(parts), changes)) == want
}
