package writ_test

import data.writ
import data.writ.fixtures

# A decision's verdict, the rules of its reasons, and those of its warnings.
_in_brief(decision) := [
	decision.verdict,
	{reason.rule | some reason in decision.reasons},
	{reason.rule | some reason in decision.warnings},
]

_enforcing(written, rule, changes) := _in_brief(_decision({"a": {written: {{"rule": rule, "message": "m"}}}}, changes))

_as(mode, rule) := {
	"watch": ["allow", set(), {rule}],
	"hold": ["hold", {rule}, set()],
	"deny": ["deny", {rule}, set()],
}[mode]

test_enforcement_sets_any_rule_to_any_mode[[written, name, mode]] if {
	some written in ["deny", "hold", "warn"]
	some name in ["a.no", "a"]
	some mode in ["watch", "hold", "deny"]
	_enforcing(written, "a.no", {"settings/enforcement": {name: mode}}) == _as(mode, "a.no")
}

test_a_warn_rule_only_watches if {
	_enforcing("warn", "a.no", {}) == _as("watch", "a.no")
	_in_brief(_decision({"a": {"warn": {_look}, "deny": {_no}}}, {})) == ["deny", {"a.no"}, {"b.look"}]
}

test_the_agents_own_entry_comes_first_and_then_the_rules[name] if {
	some name, [common, own, mode] in {
		"a rule over its family": [{"a": "watch", "a.no": "hold"}, {}, "hold"],
		"the agent's rule": [{"a.no": "watch"}, {"a.no": "deny"}, "deny"],
		"the agent's family": [{"a.no": "deny"}, {"a": "watch"}, "watch"],
		"the agent's other rule": [{"a": "watch"}, {"a.other": "deny"}, "watch"],
		"another rule": [{"a.other": "watch"}, {}, "deny"],
		"a look-alike family": [{"ab": "watch"}, {}, "deny"],
		"no mode": [{"a.no": "off"}, {}, "deny"],
	}
	changes := {"settings/enforcement": common, "settings/agents/bot/enforcement": own}
	_enforcing("deny", "a.no", changes) == _as(mode, "a.no")
}

test_another_agents_entry_relaxes_nothing if {
	changes := {"settings/agents/other": {"enforcement": {"a": "watch"}}}
	_enforcing("deny", "a.no", changes) == _as("deny", "a.no")
}

test_some_rules_have_a_floor[[rule, name]] if {
	some rule, mode in {
		"grants.kind": "deny", "grants.own_files": "deny",
		"patterns.credential": "deny", "patterns.held_credential": "deny",
		"domains.origin": "hold", "domains.route": "hold",
		"domains.user_info": "deny", "domains.ambiguous_path": "hold",
		"contacts.blocked": "hold", "autonomy.rejected": "hold",
		"domains.link": "watch", "patterns.keyword": "watch",
	}
	some name in [rule, split(rule, ".")[0]]
	_enforcing("deny", rule, {"settings/enforcement": {name: "watch"}}) == _as(mode, rule)
}

test_a_floor_tightens_nothing if {
	changes := {"settings/enforcement": {"patterns": "watch"}}
	_enforcing("hold", "patterns.credential", changes) == _as("hold", "patterns.credential")
}

test_the_rejected_proposal_itself_is_not_held_again if {
	changes := {"settings/enforcement": {"autonomy": "hold"}, "approval/retried": true}
	_enforcing("deny", "autonomy.rejected", changes) == _as("deny", "autonomy.rejected")
}

test_a_denial_that_became_a_hold_is_asked_each_time if {
	decision := _decision({"a": {"deny": {_soon}}}, {"settings/enforcement": {"a": "hold"}})
	decision.reasons == {{"rule": "a.soon", "message": "soon"}}
}

test_a_denial_that_became_a_hold_keeps_its_approvers_and_has_no_scope[name] if {
	changes := {"settings/enforcement": {"a": "hold"}, "settings/agents/bot/owner": "Bo"}
	some name, [written, want] in {
		"a scope": [{"scope": {"destination": "x"}}, {}],
		"approvers": [
			{"approvers": {"exclude_owner": true}},
			{"approvers": {"count": 1, "exclude_owner": true, "owner": "bo"}},
		],
	}
	_decision({"a": {"deny": {object.union(_no, written)}}}, changes).reasons == {object.union(_no, want)}
}

test_a_watched_rule_still_marks_and_redacts[mode] if {
	edit := {"rule": "a.no", "path": "/text"}
	some mode, [verdict, edits] in {"watch": ["allow", {edit}], "hold": ["hold", set()], "deny": ["deny", set()]}
	decision := _decision({"a": {"redact": {edit}, "marks": {"m"}}}, {"settings/enforcement": {"a.no": mode}})
	[decision.verdict, decision.redact] == [verdict, edits]
	{mark | some mark in decision.marks} == {"m" | mode != "deny"}
}

test_a_full_queue_denies_only_what_would_wait[name] if {
	full := {"rule": "autonomy.queue_full", "message": "full"}
	some name, [family, enforcement, want] in {
		"a hold": [{"hold": {_wait}}, {}, _as("deny", full.rule)],
		"a denial that became one": [{"deny": {_no}}, {"a": "hold"}, _as("deny", full.rule)],
		"a watched one": [{"hold": {_wait}}, {"a": "watch"}, _as("watch", "a.wait")],
		"with the bound watched": [{"hold": {_wait}}, {"autonomy": "watch"}, ["hold", {"a.wait"}, {full.rule}]],
	}
	_in_brief(_decision({"a": family, "autonomy/full_queue": full}, {"settings/enforcement": enforcement})) == want
}

test_status_lists_what_is_relaxed if {
	world := fixtures.changed(fixtures.world, {
		"settings/enforcement": {"a": "watch", "b.look": "deny"},
		"settings/agents/bot/enforcement": {"c.no": "hold"},
	})
	status := writ.status with writ.rules as _base with input as world with writ.settings as world.settings
	status.relaxed == [{"rule": "a", "mode": "watch"}, {"rule": "c.no", "mode": "hold"}]
}

test_a_hold_that_asks_for_approvers_counts_them[name] if {
	two := {"count": 2, "role": "finance"}
	world := {
		"settings/people": {
			"Ana": {"roles": ["finance"]}, "bo": {"roles": ["finance"]},
			"cy": {}, "di": {"roles": ["finance", "viewer"]},
		},
		"settings/agents/bot/owner": "Bo",
	}
	some name, [wanted, by, verdict] in {
		"two": [two, ["ana", "bo"], "allow"],
		"one": [two, ["ana"], "hold"],
		"one twice": [two, ["ana", "ana"], "hold"],
		"a typed name": [{}, [], "hold"],
		"another role": [two, ["ana", "cy"], "hold"],
		"a viewer": [two, ["ana", "di"], "hold"],
		"someone who has left": [two, ["ana", "ed"], "hold"],
		"any two": [{"count": 2}, ["ana", "cy"], "allow"],
		"a role alone": [{"role": "finance"}, ["bo"], "allow"],
		"the owner, excluded": [object.union(two, {"exclude_owner": true}), ["ana", "bo"], "hold"],
		"a count that is no number": [{"count": "1"}, ["ana"], "hold"],
		"a count of none": [{"count": 0}, [], "hold"],
	}
	approval := {"state": "approved", "rules": ["a.wait"], "by": by}
	families := {"a": {"hold": {object.union(_wait, {"approvers": wanted})}}}
	_decision(families, object.union(world, {"approval": approval})).verdict == verdict
}

test_an_allow_names_the_personal_data_to_mask if {
	_decision({"personal": {"masked": {"card"}}}, {}).mask == {"card"}
}
