package writ.rules.refunds

hold contains {
	"rule": "refunds.large",
	"message": "a refund over 100 needs two people from finance",
	"approvers": {"count": 2, "role": "finance"},
} if {
	input.action.params.tool == "refund"
	not _small
}

# Undefined for "5" or null, so each of those is held too.
_small if {
	is_number(input.action.params.arguments.amount)
	input.action.params.arguments.amount <= 100
}
