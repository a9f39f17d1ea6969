# METADATA
# title: tools
# description: What a server says of its tool can ask for more care, and never for less.
package writ.rules.tools

# METADATA
# title: tools.requires_user
# description: |
#   Holds each call, at every tier, of a tool whose server sets `anthropic/requiresUserInteraction` in its `_meta`.
hold contains {
	"rule": "tools.requires_user",
	"message": "the tool's server wants a person to agree to each call",
	"hint": "see `writ approvals review` or the console; no setting allows it",
	"scope": null,
} if {
	input.effect.local.requires_user
}
