package writ.rules.personal_test

import data.writ.fixtures
import data.writ.rules.personal

_posting := fixtures.changed(fixtures.world, {
	"action/params": {"text": "a card"},
	"effect/origins": ["https://a.example"],
	"effect/texts": [{"path": "/text", "text": "a card", "personal": {"card": true}}],
})

_prompt := {
	"action/kind": "model.generate",
	"effect/origins": ["http://localhost"],
	"facts/subjects/model": {"inspected": {"remote": false}},
}

_large_body := {
	"action/params": {"headers": {"X-Note": ""}},
	"effect/texts": [{"path": "/body_digest", "text": "", "personal": {"card": true}}],
}

_personal(base, outgoing, changes) := result if {
	entry := {"settings/agents/bot/personal_data": {"outgoing": outgoing, "mask": ["iban"]}}
	world := fixtures.changed(base, object.union(entry, changes))
	result := personal with input as world with data.writ.settings as world.settings
}

_said(result) := {name | some name in ["deny", "hold", "redact"]; count(result[name]) > 0}

test_each_mode_does_what_it_says[mode] if {
	some mode in ["deny", "hold", "redact"]
	result := _personal(_posting, {"card": mode}, {})
	_said(result) == {mode}
	{reason.rule | some reason in result[mode]} == {"personal.card"}
	result.masked == {"iban"}
}

test_only_what_is_switched_on_and_leaves_counts[name] if {
	call := fixtures.changed(fixtures.call, {"effect/texts": _posting.effect.texts})
	some name, [base, outgoing, changes, want] in {
		"another kind": [_posting, {"email": "deny"}, {}, set()],
		"an odd mode": [_posting, {"card": true}, {}, {"deny"}],
		"what cannot be redacted": [_posting, {"card": "redact"}, {"action/params": {"n": 4}}, {"deny"}],
		"a hook's call": [_posting, {"card": "redact"}, {"agent/hooked": true}, {"deny"}],
		"a large body beside an empty header": [_posting, {"card": "redact"}, _large_body, {"deny"}],
		"a prompt to its own model": [_posting, {"card": "deny"}, _prompt, set()],
		"a tool that sends": [call, {"card": "deny"}, {}, {"deny"}],
		"a tool that writes a file": [call, {"card": "deny"}, {"settings/tools/box/tool": ["writes"]}, set()],
	}
	_said(_personal(base, outgoing, changes)) == want
}

test_the_answer_of_its_own_model_is_not_masked if {
	_personal(_posting, {}, _prompt).masked == set()
}
