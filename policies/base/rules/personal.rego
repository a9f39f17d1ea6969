# METADATA
# title: personal
# description: |
#   Payment cards, IBANs and e-mail addresses, for an agent whose settings have personal_data. The engine says which
#   of them each text holds.
package writ.rules.personal

import data.writ.lib

# METADATA
# title: personal.card, personal.iban, personal.email
# scope: rule
# description: |
#   Denies, holds or redacts that sort of data in what an action sends, as `agents.NAME.personal_data.outgoing` says.
#   What cannot be redacted is denied: a JSON number, a hook's call, or a large body from a sandbox.
deny contains _reason(hit) if {
	some hit in _leaving
	not hit.mode in {"hold", "redact"}
}

deny contains _reason(hit) if {
	some hit in _leaving
	hit.mode == "redact"
	not hit.text in _strings
}

hold contains object.union(_reason(hit), {"scope": null}) if {
	some hit in _leaving
	hit.mode == "hold"
}

redact contains {"rule": hit.rule, "path": hit.path, "personal": hit.kind} if {
	some hit in _leaving
	hit.mode == "redact"
	hit.text in _strings
}

# METADATA
# description: What the engine masks in the action's result, before that is returned or stored.
masked contains kind if {
	some kind in lib.agent.personal_data.mask
	not lib.own_model_call # it knows only what it was told, such as an address in its instructions
}

_kinds := {
	"card": {"rule": "personal.card", "name": "a payment card number"},
	"iban": {"rule": "personal.iban", "name": "an IBAN"},
	"email": {"rule": "personal.email", "name": "an e-mail address"},
}

_reason(hit) := {
	"rule": hit.rule,
	"message": sprintf("the text at %q holds %s", [hit.path, hit.name]),
	"hint": sprintf("take it out, or change agents.%s.personal_data in settings/data.yaml", [input.agent.name]),
}

_leaving contains hit if {
	some kind, mode in lib.agent.personal_data.outgoing
	_leaves
	some text in input.effect.texts
	text.personal[kind]
	hit := object.union(_kinds[kind], {"kind": kind, "mode": mode, "path": text.path, "text": text.text})
}

# A prompt to the agent's own model is no send. To keep data from the model, mask it in results.
_leaves if {
	count(input.effect.origins) + count(input.effect.recipients) > 0
	not lib.own_model_call
	not lib.routed_prompt
}

_leaves if "sends" in lib.action_traits

# Only these can be redacted: no number, no key, no body that is too large for the action, and nothing in a hook's call.
_strings contains value if {
	not input.agent.hooked
	walk(input.action.params, [_, value])
	is_string(value)
	value != "" # such a body has no text here
}
