package writ.rules.refunds_test

import data.writ.rules.refunds

test_only_a_small_amount_passes if {
	every amount, holds in {100: 0, 100.01: 1, "5": 1, null: 1} {
		count(refunds.hold) == holds with input.action.params as {"tool": "refund", "arguments": {"amount": amount}}
	}
}
