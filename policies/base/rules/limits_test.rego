package writ.rules.limits_test

import data.writ.fixtures
import data.writ.rules.limits

_key := `limits.posts "bot" `

_soon := "2030-01-10T12:30:00Z"

_counting := fixtures.changed(fixtures.world, {
	"settings/limits/posts": {"kinds": ["note.*"], "per": "agent", "max": 5, "window": "1h"},
	"usage": {_key: {"used": 0}},
})

_summing := fixtures.changed(_counting, {
	"settings/limits/posts/sum": "order.price",
	"settings/limits/posts/max": 0.3,
	"action/params": {"order": {"price": 0}},
	"usage": {_key: {"used": 0.1}},
})

_limits(base, changes) := result if {
	world := fixtures.changed(base, changes)
	result := limits with input as world with data.writ.settings as world.settings
}

test_a_count_must_fit[name] if {
	some name, [changes, want] in {
		"the last one": [{"usage": {_key: {"used": 4}}}, []],
		"one too many": [{"usage": {_key: {"used": 5}}}, ["limits.posts"]],
		"a limit of none": [{"settings/limits/posts/max": 0}, ["limits.posts"]],
		"another kind": [{"settings/limits/posts/max": 0, "action/kind": "http.request"}, []],
		"another agent's": [{"settings/limits/posts/max": 0, "settings/limits/posts/agents": ["other"]}, []],
		"this agent's": [{"settings/limits/posts/max": 0, "settings/limits/posts/agents": ["bot"]}, ["limits.posts"]],
		"usage missing": [{"usage": fixtures.absent}, ["limits.posts"]],
		"usage null": [{"usage": {_key: {"used": null}}}, ["limits.posts"]],
		"usage as a string": [{"usage": {_key: {"used": "0"}}}, ["limits.posts"]],
		"max as a string": [{"settings/limits/posts/max": "5"}, ["limits.posts"]],
	}
	fixtures.names(_limits(_counting, changes).deny) == want
}

test_a_sum_must_fit[name] if {
	some name, [price, amounts, want] in {
		"nothing": [0, [0], []],
		"exactly": [0.2, [0.2], []],
		"a millionth over": [0.200001, [0.200001], ["limits.posts"]],
		"negative": [-1, [], ["limits.posts"]],
		"huge": [1e13, [], ["limits.posts"]],
		"missing": [fixtures.absent, [], ["limits.posts"]],
		"null": [null, [], ["limits.posts"]],
		"a string": ["0.1", [], ["limits.posts"]],
	}
	result := _limits(_summing, {"action/params/order/price": price})
	[counter.amount | some counter in result.counters] == amounts
	fixtures.names(result.deny) == want
}

test_a_limit_counts_the_tokens_that_the_adapter_reports[name] if {
	world := fixtures.changed(_counting, {
		"settings/limits/posts/kinds": ["model.*"],
		"settings/limits/posts/sum": "tokens",
		"action/kind": "model.generate",
	})
	some name, [changes, amount, want] in {
		"few": [{"effect/local": {"tokens": 5}}, 5, []],
		"too many, whatever the params say": [
			{"effect/local": {"tokens": 6}, "action/params/tokens": 1}, 6,
			["limits.posts"],
		],
		"an inspection": [{"action/kind": "model.inspect"}, 0, []],
	}
	result := _limits(world, changes)
	[counter.amount | some counter in result.counters] == [amount]
	fixtures.names(result.deny) == want
}

test_each_bucket_has_a_counter[name] if {
	some name, [per, changes, buckets] in {
		"agent": ["agent", {"effect/recipients": ["a"], "facts/run/sender": "s"}, [""]],
		"sender": ["sender", {"facts/run/sender": "s"}, ["s"]],
		"thread": ["thread", {"effect/subjects/thread": "thread:1"}, ["thread:1"]],
		"message": ["message", {"facts/run/admitted": {"ref": "m"}}, ["m"]],
		"recipients": ["recipient", {"effect/recipients": ["a", "b"]}, ["a", "b"]],
		"counterpart": ["counterpart", {"effect/recipients": ["a"], "effect/subjects/thread": "t"}, ["a in t"]],
		"a counterpart without a thread": ["counterpart", {"effect/recipients": ["a"]}, [""]],
		"a thread without a counterpart": ["counterpart", {"effect/subjects/thread": "t"}, [""]],
		"no sender": ["sender", {}, [""]],
		"no thread": ["thread", {}, [""]],
		"no recipient": ["recipient", {}, [""]],
	}
	want := {{"key": concat("", [_key, bucket]), "window": 3600, "amount": 1, "max": 5} | some bucket in buckets}
	_limits(_counting, object.union(changes, {"settings/limits/posts/per": per})).counters == want
}

test_one_full_recipient_is_enough if {
	fixtures.names(_limits(_counting, {
		"settings/limits/posts/per": "recipient",
		"effect/recipients": ["a", "b"],
		"usage": {`limits.posts "bot" a`: {"used": 0}, `limits.posts "bot" b`: {"used": 5}},
	}).deny) == ["limits.posts"]
}

test_a_limit_defers_work_unless_it_closes[name] if {
	full := fixtures.changed(_counting, {"usage": {_key: {"used": 5, "retry_at": _soon}}})
	reason := {
		"rule": "limits.posts",
		"message": "over the limit of 5 in 1h per agent",
		"hint": "raise limits.posts.max in settings/data.yaml",
		"limit": "posts",
	}
	some name, [changes, retry] in {
		"by default": [{}, {"retry_at": _soon}],
		"closes: false": [{"settings/limits/posts/closes": false}, {"retry_at": _soon}],
		"closes: true": [{"settings/limits/posts/closes": true}, {}],
		"it will never fit": [{"usage": {_key: {"used": 5}}}, {}],
	}
	_limits(full, changes).deny == {object.union(reason, retry)}
}

test_status_shows_the_limits_that_can_apply[name] if {
	shown := [{"name": "posts", "per": "agent", "max": 5, "window": 3600, "prefix": _key}]
	some name, [changes, want] in {
		"a kind of its family": [{"settings/limits/posts/kinds": ["note.post"]}, shown],
		"the family of its kind": [{"settings/limits/posts/kinds": ["http.*"]}, shown],
		"a kind that only begins alike": [{"settings/limits/posts/kinds": ["http.requests"]}, []],
		"another agent's": [{"settings/limits/posts/agents": ["other"]}, []],
	}
	_limits(_counting, changes).quotas == want
}

test_a_condition_waives_a_limit_that_is_still_charged[name] if {
	stating := {"conditions": {"fixtures.stated"}}
	full := fixtures.changed(_counting, {"usage": {_key: {"used": 5}}, "settings/limits/posts/unless": ""})
	some name, [unless, want] in {
		"stated": ["fixtures.stated", []],
		"misspelt": ["fixtures.statd", ["limits.posts"]],
		"missing": [fixtures.absent, ["limits.posts"]],
		"null": [null, ["limits.posts"]],
		"a list": [["fixtures.stated"], ["limits.posts"]],
	}
	result := _limits(full, {"settings/limits/posts/unless": unless}) with data.writ.rules.grants as stating
	fixtures.names(result.deny) == want
	count(result.quotas) == count(want)
	count(result.counters) == 1
}
