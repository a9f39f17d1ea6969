# These tests put made-up families in the place of all the real ones.
package writ_test

import data.writ
import data.writ.fixtures

_base := {
	"grants": {"granted": true},
	"autonomy": {"tier": "auto", "counts": true, "progress": {"tier": "auto"}},
	"domains": {"private": set()},
	"limits": {"quotas": [{"name": "posts"}]},
	"patterns": {"masks": {{"pattern": "x"}}},
}

_no := {"rule": "a.no", "message": "no"}

_wait := {"rule": "a.wait", "message": "wait"}

_look := {"rule": "b.look", "message": "look"}

_soon := {"rule": "a.soon", "message": "soon", "retry_at": "2030-01-10T13:00:00Z"}

_later := {"rule": "b.later", "message": "later", "retry_at": "2030-01-10T13:00:00.5Z"}

_allowed := {"verdict": "allow", "reasons": [], "marks": set(), "private": set()}

_ungranted := {"verdict": "deny", "reasons": [{
	"rule": "grants.none",
	"message": "no rule grants this action",
	"hint": "restore base/rules/grants.rego with `writ policy upgrade --write`",
}]}

_held(reasons) := {"verdict": "hold", "reasons": scoped, "hold_for": 3600, "marks": set()} if {
	scoped := {object.union({"scope": {"call": "note.post", "destination": ""}}, reason) | some reason in reasons}
}

_denied(reasons) := {"verdict": "deny", "reasons": reasons}

_decision(families, changes) := decision if {
	rules := fixtures.changed(_base, families)
	world := fixtures.changed(fixtures.world, changes)
	decision := writ.decision with writ.rules as rules with input as world with writ.settings as world.settings
}

_answer(verdict) := object.union({"redact": set(), "tier": "auto", "counts": true}, verdict)

test_deny_beats_hold_and_hold_beats_allow[name] if {
	some name, [families, want] in {
		"nothing objects": [{}, _allowed],
		"a hold": [{"a": {"hold": {_wait}}}, _held({_wait})],
		"a denial and a hold": [{"a": {"deny": {_no}}, "b": {"hold": {_look}}}, _denied({_no})],
		"no grant": [{"grants": {}}, _ungranted],
		"no grant, and a hold": [{"grants": {}, "a": {"hold": {_wait}}}, _ungranted],
	}
	_decision(families, {}) == _answer(want)
}

test_a_denial_is_deferred_only_if_every_reason_is[name] if {
	some name, [reasons, retry] in {
		"one": [{_soon}, {"retry_at": _soon.retry_at}],
		"the latest of two": [{_soon, _later}, {"retry_at": _later.retry_at}],
		"one of two": [{_soon, _no}, {}],
		"null": [{object.union(_no, {"retry_at": null})}, {}],
	}
	_decision({"a": {"deny": reasons}}, {}) == _answer(object.union(_denied(reasons), retry))
}

test_an_approval_covers_the_rules_that_were_shown[name] if {
	some name, [approval, want] in {
		"both": [{"state": "approved", "rules": ["a.wait", "b.look"]}, _allowed],
		"one": [{"state": "approved", "rules": ["a.wait"]}, _held({_wait, _look})],
		"none named": [{"state": "approved"}, _held({_wait, _look})],
		"null": [{"state": "approved", "rules": null}, _held({_wait, _look})],
		"pending": [{"state": "pending", "rules": ["a.wait", "b.look"]}, _held({_wait, _look})],
		"missing": [fixtures.absent, _held({_wait, _look})],
	}
	_decision({"a": {"hold": {_wait}}, "b": {"hold": {_look}}}, {"approval": approval}) == _answer(want)
}

test_a_remembered_approval_covers_one_rule_in_one_scope[name] if {
	cover := {"rule": "a.wait", "call": "note.post"}
	remembered := {"facts/run": {"approval:h1": {"id": "h1", "agent": "bot", "covers": [cover]}}}
	some name, [reason, changes, covered] in {
		"the same": [_wait, {}, true],
		"another rule": [_look, {}, false],
		"another agent": [_wait, {"agent/name": "other"}, false],
		"another call": [_wait, {"action/kind": "note.pay"}, false],
		"another destination": [_wait, {"effect/recipients": ["ana"]}, false],
		"the rule's own": [object.union(_wait, {"scope": {"destination": ""}}), {"effect/recipients": ["ana"]}, true],
		"a rule that asks each time": [object.union(_wait, {"scope": null}), {}, false],
		"one that asks for approvers": [object.union(_wait, {"approvers": {"count": 2}}), {}, false],
	}
	decision := _decision({"a": {"hold": {reason}}}, object.union(remembered, changes))
	decision.verdict == {true: "allow", false: "hold"}[covered]
	{id | some id in decision.remembered} == {"h1" | covered}
}

test_a_commands_scope_is_what_it_runs_and_where_it_sends[name] if {
	ls := fixtures.part_with(["ls"], {})
	curl := fixtures.part_with(["curl"], fixtures.reaching("https://a.example"))
	some name, [parts, want] in {
		"a client": [[ls, curl], {"call": "curl", "destination": "https://a.example"}],
		"an unknown program": [[fixtures.part_with(["frob"], {})], {"call": "frob", "destination": `"frob" in "/p"`}],
		"in an unknown folder": [[fixtures.part_with(["frob"], {"dir": ""})], null],
		"with input": [[fixtures.part_with(["frob"], {"fed": true})], null],
		"with a variable": [[fixtures.part_with(["frob", "$A"], {"expands": true})], null],
		"an unknown host": [[fixtures.part_with(["curl"], fixtures.reaching(""))], null],
		"harm": [[fixtures.part_with(["git", "reset", "--hard"], {})], null],
		"a read": [[ls], {"call": "box__tool", "destination": ""}],
	}
	changes := fixtures.changed(fixtures.call, fixtures.line(parts))
	decision := _decision({"a": {"hold": {_wait}}}, changes)
	[object.get(reason, "scope", null) | some reason in decision.reasons] == [want]
}

test_a_prompt_is_skipped_only_where_all_is_known[name] if {
	world := fixtures.changed(fixtures.call, {"settings/agents/bot/skip_prompts": true})
	some name, [changes, want] in {
		"a listed tool": [{"settings/tools/box/tool": []}, true],
		"another": [{}, false],
		"a known command": [fixtures.shell(["ls"]), true],
		"an unknown one": [fixtures.shell(["frob"]), false],
		"another argument": [object.union(fixtures.shell(["ls"]), {"action/params/arguments": {"sandbox": false}}), false],
		"not asked for": [{"settings/tools/box/tool": [], "settings/agents/bot/skip_prompts": false}, false],
	}
	decision := _decision({}, fixtures.changed(world, changes))
	{key | some key, _ in decision; key == "skip_prompt"} == {"skip_prompt" | want}
}

test_a_route_says_whether_a_request_writes[name] if {
	some name, [method, traits, want] in {
		"a GET that writes": ["GET", ["writes"], {"writes"}],
		"a POST that reads": ["POST", [], {"only_reads"}],
		"a POST that writes": ["POST", ["writes"], set()],
	}
	decision := _decision({}, {
		"action": {"kind": "http.request", "params": {"method": method, "url": "https://a.example/x"}},
		"effect/writes": method == "POST",
		"effect/url": {"origin": "https://a.example", "path": "/x", "query": {}},
		"settings/agents/bot/routes": ["r"],
		"settings/routes": {"r": {"origin": "https://a.example", "methods": [method], "paths": ["/x"], "traits": traits}},
	})
	object.keys(decision) & {"writes", "only_reads"} == want
}

test_an_approval_overrides_no_denial if {
	approval := {"state": "approved", "rules": ["a.wait", "a.no"]}
	_decision({"a": {"hold": {_wait}, "deny": {_no}}}, {"approval": approval}) == _answer(_denied({_no}))
}

test_a_hold_that_could_not_expire_is_denied if {
	_decision({"a": {"hold": {_wait}}}, {"settings/holds": fixtures.absent}) == _answer(_ungranted)
}

test_only_an_allow_opens_private_addresses if {
	families := {"a": {"marks": {"m"}, "redact": {"r"}}, "domains": {"private": {"http://localhost"}}}
	allowed := object.union(_allowed, {"marks": {"m"}, "private": {"http://localhost"}, "redact": {"r"}})
	_decision(families, {}) == _answer(allowed)

	held := object.union(_held({_look}), {"marks": {"m"}, "redact": {"r"}})
	_decision(object.union(families, {"b": {"hold": {_look}}}), {}) == _answer(held)
}

test_needs_and_scan_gather_every_family if {
	rules := {"a": {"counters": {"c1"}, "parties": {"p"}, "scan": 1}, "b": {"counters": {"c2"}}}
	writ.needs == {"counters": {"c1", "c2"}, "parties": {"p"}} with writ.rules as rules
	writ.scan == {"a": 1} with writ.rules as rules
}

test_mask_and_status_pass_on_what_their_families_say if {
	writ.mask == {"redact": {{"pattern": "x"}}} with writ.rules as _base
	status := writ.status with writ.rules as _base
	status == {"tier": "auto", "limits": [{"name": "posts"}], "brakes": set(), "notes": set(), "relaxed": []}
}

test_status_gathers_brakes_and_every_familys_notes if {
	rules := object.union(_base, {"brakes": {"engaged": {"b"}, "notes": {"n1"}}, "a": {"notes": {"n2"}}})
	status := writ.status with writ.rules as rules
	[status.brakes, status.notes] == [{"b"}, {"n1", "n2"}]
}
