package writ.rules.autonomy_test

import data.writ.fixtures

test_an_answer_to_an_open_challenge_is_not_held_and_only_texts_count[name] if {
	held := ["autonomy.approve"]
	some name, [base, changes, want] in {
		"an answer": [fixtures.verify, {}, [[], false]],
		"an answer with another code": [fixtures.verify, {"action/params/code": "k2"}, [held, false]],
		"a post that names the code": [fixtures.verify, {"action/kind": "moltbook.post"}, [held, true]],
		"a comment": [fixtures.comment, {}, [held, true]],
		"a vote": [fixtures.upvote, {}, [held, false]],
		"marking as read": [fixtures.moltbook.mark_read, {}, [[], false]],
	}
	world := fixtures.changed(base, changes)
	result := _autonomy(object.union(world, {"agent": {"tier": "approve"}}))
	[fixtures.names(result.hold), result.counts] == want
}
