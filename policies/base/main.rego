# METADATA
# title: writ
# description: |
#   The entry point. It gathers what the packages under writ.rules say, and holds no rule of its own:
#   deny beats hold, hold beats allow, and nothing is allowed without a grant.
package writ

import data.writ.lib
import data.writ.rules

# METADATA
# description: What the engine must read from the ledger before it asks for a decision.
# entrypoint: true
needs := {
	"counters": {counter | some counter in rules[_].counters},
	"parties": {party | some party in rules[_].parties},
}

# METADATA
# description: The answer to one action.
# entrypoint: true
decision := object.union(_verdict, _besides)

# METADATA
# description: The credentials to replace in any text before it is stored.
# entrypoint: true
mask := object.union({"redact": rules.patterns.masks}, _body_keywords)

# METADATA
# description: What `writ status` shows of one agent.
# entrypoint: true
status := object.union(rules.autonomy.progress, {
	"limits": rules.limits.quotas,
	"brakes": {brake | some brake in rules.brakes.engaged},
	"notes": {note | some note in rules[_].notes},
	"relaxed": [{"rule": name, "mode": mode} | some name, mode in lib.enforcement; mode != "deny"],
})

# METADATA
# description: |
#   Each package's work on long texts. The engine evaluates it once, before it locks the ledger,
#   when the input has only action and effect.
# entrypoint: true
scan := {family: found | found := rules[family].scan}

# METADATA
# description: What the settings say of a tool. Its adapter asks this, when the input has only action and effect.local.
# entrypoint: true
tool := {
	"traits": lib.traits,
	"listed": _listed,
	"recipients": lib.recipient_arguments,
	"incidental": lib.incidental_arguments,
	"links": lib.command_links,
	"verbatim": count({"sends"} & lib.traits) == 0,
}

# A hold rule applies that no approval covers.
_waits if {
	count(_holds) > 0
	not _approved
}

# A body that is too large for the input stands there by what is found in it.
default _body_keywords := {}

_body_keywords := {"keywords": rules.patterns.body_keywords} if input.effect.local.body

# Each reason of a rule's, as it is written and as `enforcement` has it.
_raised contains [reason, "deny", lib.enforced(reason, "deny")] if some reason in rules[_].deny

_raised contains [reason, "hold", lib.enforced(reason, "hold")] if some reason in rules[_].hold

_raised contains [reason, "watch", lib.enforced(reason, "watch")] if some reason in rules[_].warn

_raised contains [reason, "deny", _enforced_edit(edit)] if {
	some edit in rules[_].redact
	reason := {
		"rule": edit.rule,
		"message": sprintf("the text at %q has something that this rule would redact", [edit.path]),
		"hint": "take it out, or change enforcement in settings/data.yaml",
	}
}

# A redaction goes on unless `enforcement` names its very rule, and asks for more than a watch.
_enforced_edit(edit) := mode if {
	mode := lib.enforcement[edit.rule]
	mode != "watch"
}

_denials contains reason if some [reason, "deny", "deny"] in _raised

_denials contains object.remove(reason, ["scope", "approvers"]) if {
	some [reason, written, "deny"] in _raised
	written != "deny"
}

_denials contains _full_queue if lib.enforced(_full_queue, "deny") == "deny"

_full_queue := rules.autonomy.full_queue if _waits

_warnings contains object.filter(reason, ["rule", "message", "hint", "limit"]) if some [reason, _, "watch"] in _raised

_warnings contains object.remove(_full_queue, ["retry_at"]) if lib.enforced(_full_queue, "deny") != "deny"

_warned.warnings := _warnings if count(_warnings) > 0

_holds contains reason if {
	some reason in _questions
	not _answers[reason]
}

_questions contains _scoped(reason) if {
	some [reason, written, "hold"] in _raised
	written != "deny"
}

# What would have been denied is asked about each time.
_questions contains _scoped(object.union(object.remove(reason, ["retry_at"]), {"scope": null})) if {
	some [reason, "deny", "hold"] in _raised
}

# A rule may name its own scope, or a part of it, and says with null that it asks each time.
_scoped(reason) := object.union(object.remove(reason, ["scope"]), {"approvers": lib.approvers(reason.approvers)}) if {
	reason.approvers
} else := object.union({"scope": lib.scope}, reason) if {
	is_object(object.get(reason, "scope", {}))
} else := object.remove(reason, ["scope"])

# The ids of the remembered approvals that answer each question.
_answers[reason] contains approval.id if {
	some reason in _questions
	some name, approval in input.facts.run
	startswith(name, "approval:")
	approval.agent == input.agent.name
	some cover in approval.covers
	object.union({"destination": ""}, cover) == object.union(reason.scope, {"rule": reason.rule})
}

default _listed := false

_listed := lib.listed_tool

_skip_prompt if {
	lib.agent.skip_prompts == true
	lib.listed_tool
	not _unknown_command
}

_unknown_command if {
	lib.shell_call
	not lib.known_command
}

# Another argument may take the command out of the host's sandbox, or give it variables.
_unknown_command if {
	lib.shell_call
	some name, _ in input.action.params.arguments
	not name in ({"command", "run_in_background", "workdir", "dir_path"} | lib.incidental_arguments)
}

_approved if {
	input.approval.state == "approved"
	every reason in _holds {
		reason.rule in input.approval.rules
		not _lacks_approvers(reason)
	}
}

_lacks_approvers(reason) if {
	wanted := reason.approvers
	not lib.has_quorum(wanted)
}

# METADATA
# title: grants.none
# description: Denies an action that no rule grants, as when `base/rules/grants.rego` is missing.
default _verdict := {"verdict": "deny", "reasons": [{
	"rule": "grants.none",
	"message": "no rule grants this action",
	"hint": "restore base/rules/grants.rego with `writ policy upgrade --write`",
}]}

_verdict := object.union({"verdict": "deny", "reasons": _denials}, _retry) if {
	count(_denials) > 0
} else := {"verdict": "hold", "reasons": _holds, "hold_for": _hold_for, "marks": _marks} if {
	rules.grants.granted
	_waits
} else := object.union(_allow, {"marks": _marks})

_allow := object.union({"verdict": "allow", "reasons": [], "private": _private}, _extras) if {
	rules.grants.granted
	not _waits
}

_besides := object.union(_warned, {
	"redact": {edit | some edit in rules[_].redact; not _enforced_edit(edit)},
	"tier": rules.autonomy.tier,
	"counts": rules.autonomy.counts,
})

_extras.remembered := {id | some ids in _answers; some id in ids} if count(_answers) > 0

_extras.mask := rules.personal.masked if count(rules.personal.masked) > 0

_extras.skip_prompt if _skip_prompt

_extras.only_reads if {
	input.effect.writes
	lib.writes == false
}

_extras.writes if {
	input.effect.writes == false
	lib.writes
}

_hold_for := lib.seconds(data.writ.settings.holds.expire_after)

default _retry := {}

_retry := {"retry_at": lib.timestamp(max(times))} if {
	times := [time.parse_rfc3339_ns(reason.retry_at) | some reason in _denials]
	count(times) == count(_denials)
}

# Those of a hold are set only if a host asks about it.
_marks contains mark if some mark in rules[_].marks

_private contains origin if some origin in rules.domains.private
