package writ.rules.example_test

import data.writ.rules.example

test_admin_pages_are_denied if {
	_rules("/admin/users") == {"example.no_admin"}
}

test_other_pages_are_not if {
	_rules("/administration") == set()
}

_rules(path) := {reason.rule | some reason in denials} if {
	denials := example.deny with input as {"action": {"kind": "http.request"}, "effect": {"url": {"path": path}}}
}
