package writ.rules.grants_test

import data.writ.fixtures
import data.writ.lib
import data.writ.rules.grants

_outcome(changes) := _outcome_in(fixtures.world, changes)

_outcome_in(base, changes) := [granted, fixtures.names(reasons)] if {
	world := fixtures.changed(base, changes)
	granted := [true | grants.granted] != [] with input as world with data.writ.settings as world.settings
	reasons := grants.deny with input as world with data.writ.settings as world.settings
}

test_an_agent_may_use_only_its_kinds[name] if {
	some name, [changes, want] in {
		"a kind": [{"action/kind": "http.request"}, [true, []]],
		"a family": [{"action/kind": "note.read"}, [true, []]],
		"another kind": [{"action/kind": "mail.send"}, [false, ["grants.kind"]]],
		"a look-alike family": [{"action/kind": "notes.post"}, [false, ["grants.kind"]]],
		"no kinds": [{"settings/agents/bot/kinds": []}, [false, ["grants.kind"]]],
		"kinds missing": [{"settings/agents/bot/kinds": fixtures.absent}, [false, ["grants.kind"]]],
		"kinds null": [{"settings/agents/bot/kinds": null}, [false, ["grants.kind"]]],
		"kinds as a string": [{"settings/agents/bot/kinds": "note.post"}, [false, ["grants.kind"]]],
		"the operator, as some agent may": [{"agent/name": "operator"}, [true, []]],
		"the operator, signing in": [{"agent/name": "operator", "action/kind": "oauth.login"}, [true, []]],
		"the operator, as none may": [{"agent/name": "operator", "action/kind": "mail.send"}, [false, ["grants.kind"]]],
		"a task's start, with no grant": [{"action/kind": "task.start", "settings/agents/bot/kinds": []}, [true, []]],
		"that of another agent": [{"action/kind": "task.start", "agent/name": "other"}, [false, ["grants.agent"]]],
		"an agent, signing in": [{"action/kind": "oauth.login"}, [false, ["grants.kind"]]],
		"another agent": [{"agent/name": "Bot"}, [false, ["grants.agent"]]],
		"no agents": [{"settings/agents": fixtures.absent}, [false, ["grants.agent"]]],
		"no name, so the entry point denies": [{"agent/name": fixtures.absent}, [false, []]],
	}
	_outcome(changes) == want
}

_noticing := {
	"agent/name": "operator",
	"action/kind": "notice.send",
	"settings/agents": {
		"bot": {"kinds": ["*"], "origins": ["https://api.example"]},
		"operator": {"kinds": ["notice.send"], "origins": ["https://hook.example"]},
	},
}

test_only_the_operator_sends_notices_and_only_by_its_own_entry[name] if {
	some name, [changes, want] in {
		"the operator": [{}, [true, []]],
		"without an entry": [{"settings/agents/operator": fixtures.absent}, [false, ["grants.agent"]]],
		"without the kind": [{"settings/agents/operator/kinds": []}, [false, ["grants.kind"]]],
		"an agent that has every kind": [{"agent/name": "bot"}, [true, ["grants.notice"]]],
		"name missing": [{"agent/name": fixtures.absent}, [false, ["grants.notice"]]],
	}
	_outcome_in(fixtures.changed(fixtures.world, _noticing), changes) == want
}

test_the_origins_for_notices_are_shared_with_no_other_kind[kind] if {
	some kind, want in {"notice.send": {"https://hook.example"}, "http.request": {"https://api.example"}}
	world := fixtures.changed(fixtures.world, object.union(_noticing, {"action/kind": kind}))
	origins := lib.agent.origins with input as world with data.writ.settings as world.settings
	{origin | some origin in origins} == want
}

test_an_effect_with_a_gap_is_denied[field][value] if {
	some field in ["writes", "origins", "recipients", "texts", "links", "credentials"]
	some value in [fixtures.absent, null, "false"]
	_outcome({concat("/", ["effect", field]): value}) == [true, ["grants.undescribed"]]
}

test_the_hint_names_the_setting if {
	world := fixtures.changed(fixtures.world, {"action/kind": "mail.send"})
	reasons := grants.deny with input as world with data.writ.settings as world.settings
	reasons == {{
		"rule": "grants.kind",
		"message": `the agent "bot" may not use mail.send`,
		"hint": "add the kind to agents.bot.kinds in settings/data.yaml",
	}}
}

test_a_kind_whose_add_on_is_absent_is_denied if {
	world := fixtures.changed(fixtures.world, {"settings/add_ons": ["note"]})
	fixtures.names(grants.deny) == ["grants.add_on"] with input as world with data.writ.settings as world.settings
}
