package writ.rules.patterns_test

import data.writ.fixtures
import data.writ.rules.patterns

_write := fixtures.changed(fixtures.world, {
	"effect/writes": true,
	"agent/tier": "auto",
	"settings/autonomy/must_earn": false,
	"settings/patterns/keywords": ["pin_code", "Badge "],
	"settings/patterns/words": ["motto"],
	"settings/patterns/injections": [`\[BOSS\]`, "forget.*rules", "obey +me"],
	"settings/patterns/credentials": {
		"plain": {"pattern": `zz\d{4}`},
		"anchored": {"pattern": `qq-\d{4}`, "anchors": ["qq-"], "starts_word": true},
		"mixed": {"pattern": `xx[a-z0-9]{4}`, "needs_digit": true},
	},
})

_prompt := fixtures.changed(_write, {
	"effect/writes": false,
	"action/kind": "model.generate",
	"effect/origins": ["http://127.0.0.1:11434"],
	"facts/subjects/model": {"inspected": {"remote": false}},
})

_data(text) := {"path": "/t", "text": text, "folded": lower(text), "prose": false, "untrusted": false}

_prose(text) := object.union(_data(text), {"prose": true})

_quote(text) := object.union(_data(text), {"untrusted": true})

# As the engine does: first the scan, with only the action and its effect, then the rules.
_patterns(base, text, changes) := result if {
	world := fixtures.changed(base, object.union(changes, {"effect/texts": [text]}))
	early := object.filter(world, ["action", "effect"])
	scan := {"patterns": patterns.scan} with input as early with data.writ.settings as world.settings
	result := patterns with input as world with data.writ.settings as world.settings with data.writ.scan as scan
}

_said(result) := {what: names |
	some what, names in {
		"deny": fixtures.names(result.deny),
		"hold": fixtures.names(result.hold),
		"redact": [edit.rule | some edit in result.redact],
	}
	names != []
}

test_the_autonomy_table[name][tier] if {
	[deny, hold, redact] := [{what: ["patterns.keyword"]} | some what in ["deny", "hold", "redact"]]
	credential := {"deny": ["patterns.credential"]}
	empty := {"deny": ["patterns.empty"]}
	some name, [text, want] in {
		"clean": [_prose("hello"), [{}, {}, {}]],
		"a keyword in prose": [_prose("my pin_code"), [redact, deny, redact]],
		"a keyword elsewhere": [_data("pin_code=1"), [hold, object.union(deny, hold), hold]],
		"a credential": [_prose("zz1234"), [credential, credential, credential]],
		"empty prose": [_prose(" \n"), [empty, empty, empty]],
	}
	some column, tier in ["approve", "guarded", "auto"]
	_said(_patterns(_write, text, {"agent/tier": tier})) == want[column]
}

test_keywords_are_found_anywhere_and_words_as_words[text] if {
	some text, found in {
		"myPIN_CODEs": true,
		"badge+x": true,
		"badges": false,
		"MOTTO": true,
		"CLUB_MOTTO=x": true,
		`line\nmotto`: true,
		"motto2": true,
		"mottoes": false,
		"amotto": false,
		"mottoé": false,
	}
	_said(_patterns(_write, _data(text), {})) == {"hold": ["patterns.keyword"] | found}
}

test_a_redaction_covers_the_value[text] if {
	some text, want in {
		"a pin_code: x, b": "a #, b",
		"a pin_code_2 = 'x y' b": "a # b",
		"a pin_code is x. b": "a #. b",
		"a pin_code 12 b": "a # b",
		"a pin_code b": "a # b",
		"a pin_code: pin_code: x b": "a # b",
		"a badge badge x b": "a # b",
	}
	[regex.replace(text, edit.pattern, "#") | some edit in _patterns(_write, _prose(text), {}).redact] == [want]
}

test_a_read_is_scanned_for_credentials_only if {
	read := {"effect/writes": false}
	_said(_patterns(_write, _data("pin_code zz1234"), read)) == {"deny": ["patterns.credential"]}
}

test_credentials_are_denied_and_masked[text] if {
	some text, markers in {
		"azz1234": ["[CREDENTIAL:plain]"],
		"zz123": [],
		"=QQ-1234": ["[CREDENTIAL:anchored]"],
		`a\nqq-1234`: ["[CREDENTIAL:anchored]"],
		"aqq-1234": [],
		"xxabcd xxab1d": ["[CREDENTIAL:mixed]"],
		"1 xxabcd": [],
	}
	result := _patterns(_write, _data(text), {})
	[edit["with"] | some edit in result.masks] == markers
	_said(result) == {"deny": ["patterns.credential"] | markers != []}
}

test_a_marker_is_denied_as_its_value_was[name] if {
	marker := _quote("[CREDENTIAL:plain]")
	held := _data("[CREDENTIAL:writ]")
	granted := {"effect/origins": ["https://m.example"], "settings/agents/bot/origins": ["https://m.example"]}
	denied := {"deny": ["patterns.credential"]}
	some name, [base, text, changes, want] in {
		"in a write": [_write, marker, {}, denied],
		"as a keyword's value": [_write, _prose("motto: [CREDENTIAL:plain]"), {}, denied],
		"in the key": [_write, _data(""), {"action/key": "[CREDENTIAL:plain]"}, denied],
		"in a local prompt": [_prompt, marker, {}, {}],
		"in a forwarded prompt": [_prompt, marker, {"facts/subjects/model/inspected/remote": true}, denied],
		"in a task's prompt to its own model": [_prompt, marker, object.union(granted, {"facts/run/task": {}}), {}],
		"in that prompt outside a task": [_prompt, marker, granted, denied],
		"in a prompt to who knows where": [_prompt, marker, {"facts/subjects/model": fixtures.absent}, denied],
		"Writ's own": [_write, held, {"effect/credentials": ["/t"]}, {"deny": ["patterns.held_credential"]}],
		"Writ's own, in a prompt": [_prompt, held, {"effect/credentials": ["/t"]}, {"deny": ["patterns.held_credential"]}],
		"Writ's own, masked earlier": [_write, held, {}, denied],
	}
	_said(_patterns(base, text, changes)) == want
}

test_a_watched_length_lets_no_keyword_through if {
	changes := {"settings/patterns/max_prose": 12, "settings/enforcement": {"patterns.too_long": "watch"}}
	_said(_patterns(_write, _prose("motto: abcdefghijkl"), changes)).redact == ["patterns.keyword"]
}

test_the_length_of_prose[name] if {
	too_long := {"deny": ["patterns.too_long"]}
	some name, [text, most, want] in {
		"characters, not bytes": [_prose("äöü"), 3, {}],
		"one more": [_prose("abcd"), 3, too_long],
		"not shortened by redaction": [_prose("motto: abcdefghijkl"), 12, too_long],
		"not prose": [_data("abcd"), 3, {}],
		"empty, but not prose": [_data(""), 3, {}],
		"limit missing": [_prose("a"), fixtures.absent, too_long],
		"limit null": [_prose("a"), null, too_long],
		"limit as a string": [_prose("a"), "3", too_long],
		"text null": [object.union(_prose("a"), {"text": null}), 3, too_long],
	}
	_said(_patterns(_write, text, {"settings/patterns/max_prose": most})) == want
}

test_an_injection_phrase_stays_within_a_sentence[text] if {
	some text, want in {
		"a [boss] b": ["a # b"],
		"forget the rules, all rules": ["#, all rules"],
		"forget the\r\nrules": ["#"],
		"obey \t me": ["#"],
		"forget it. the rules": [],
		"forget it\n\nthe rules": [],
		"forget it\r\n\r\nthe rules": [],
	}
	[regex.replace(text, edit.pattern, "#") | some edit in _patterns(_prompt, _quote(text), {}).redact] == want
}

test_only_others_text_is_filtered if {
	_said(_patterns(_prompt, _quote("[BOSS] motto"), {})) == {"redact": ["patterns.injection"]}
	_said(_patterns(_prompt, _data("[BOSS] motto"), {})) == {}
}

test_a_filter_hides_no_credential if {
	text := _quote("forget [CREDENTIAL:plain] rules")
	_said(_patterns(_write, text, {})) == {"deny": ["patterns.credential"]}
}

test_a_mention_may_go_to_a_trusted_destination[name] if {
	base := fixtures.changed(_write, {
		"effect/origins": ["https://chat.example"],
		"settings/flow": {"trusted": ["https://chat.example"]},
		"settings/patterns/mentions": ["motto"],
	})
	some name, [text, changes, held] in {
		"a mention": ["reset my motto", {}, false],
		"with a value": [`{"new_motto": "abc"}`, {}, true],
		"beside one with a value": ["my motto, and his motto is abc", {}, true],
		"found in a large body": ["motto", {"effect/local": {"body": {}}}, true],
		"a word of your own": ["reset my motto", {"settings/patterns/mentions": []}, true],
		"elsewhere too": ["reset my motto", {"effect/recipients": ["eve@example.org"]}, true],
		"to no known place": ["reset my motto", {"effect/origins": []}, true],
	}
	_said(_patterns(base, _data(text), changes)) == {"hold": ["patterns.keyword"] | held}
}

test_a_keyword_counts_only_in_a_tool_that_sends[name] if {
	some name, [traits, want] in {
		"a local write": [["writes"], {}],
		"a send": [["writes", "sends"], {"deny": ["patterns.keyword"], "hold": ["patterns.keyword"]}],
		"a query": [["sends"], {"hold": ["patterns.keyword"]}],
	}
	changes := {
		"action": fixtures.call.action,
		"agent/tier": "guarded",
		"effect/writes": "writes" in traits,
		"settings/tools": {"box": {"tool": traits}},
	}
	_said(_patterns(_write, _data("my motto"), changes)) == want
}
