# What may be published on Moltbook. One run answers one item: moltbook.read observes it, and only then may a comment or
# a vote go to it. Params are claims, and are checked against that fact.
package writ.rules.moltbook

import data.writ.rules.autonomy

# METADATA
# title: moltbook.unseen
# description: |
#   Denies a comment or vote unless the run last read that very item, within 48 hours, and `to` is its author.
deny contains {
	"rule": "moltbook.unseen",
	"message": "this run has read no such post or comment by that author",
	"hint": "propose moltbook.read first, in the same run; no setting allows it",
} if {
	_answering
	not _seen
}

# METADATA
# title: moltbook.self
# description: Denies a comment or vote on the account's own item.
deny contains {
	"rule": "moltbook.self",
	"message": "it is the account's own",
	"hint": "an agent neither answers nor upvotes itself; no setting allows it",
} if {
	_answering
	_account.name in input.effect.recipients
}

# METADATA
# title: moltbook.closed
# description: Denies a comment or vote on an item that is locked, deleted, marked as spam or without an author.
deny contains {
	"rule": "moltbook.closed",
	"message": "it is locked, deleted, marked as spam or without an author",
	"hint": "skip this item; no setting allows it",
} if {
	_answering
	_seen
	not _open
}

# METADATA
# title: moltbook.too_deep
# description: Denies a comment that would be deeper than `moltbook.max_depth`.
deny contains {
	"rule": "moltbook.too_deep",
	"message": "the platform would not show an answer this deep in a thread",
	"hint": "skip this item, or change moltbook.max_depth in settings/data.yaml",
} if {
	input.action.kind == "moltbook.comment"
	_seen
	not _shallow
}

# METADATA
# title: moltbook.too_long
# description: Denies a title, post or comment that is longer than `moltbook.lengths` allows.
deny contains {
	"rule": "moltbook.too_long",
	"message": sprintf("the %s is longer than the platform takes", [part]),
	"hint": sprintf("shorten it, or change moltbook.lengths.%s in settings/data.yaml", [part]),
} if {
	some field, part in _parts[input.action.kind]
	not _fits(field, part)
}

# The engine allows a key once. So each item gets one answer and one vote, and each challenge one attempt.
#
# METADATA
# title: moltbook.key
# description: |
#   Denies a write that lacks the key which its kind requires. So an item gets one answer and one vote, and a challenge
#   one attempt.
deny contains {
	"rule": "moltbook.key",
	"message": "the action's key is not the one that keeps it from being done twice",
	"hint": "use post:NAME, comment:POST_ID:PARENT_ID, upvote:POST_ID or verify:WRITE; no setting allows another",
} if {
	input.action.kind in {"moltbook.post", "moltbook.comment", "moltbook.upvote", "moltbook.verify"}
	not _keyed
}

# METADATA
# title: moltbook.repeat
# description: |
#   Denies a `content` that was allowed before under another key, whatever its case and spacing. A reworded copy passes.
deny contains {
	"rule": "moltbook.repeat",
	"message": "the account has published this text before, and the platform suspends for that",
	"hint": "say something else; no setting allows it",
} if {
	_publishing
	not _unsaid
}

# METADATA
# title: moltbook.no_votes
# description: Denies a vote at the tier `approve`.
deny contains {
	"rule": "moltbook.no_votes",
	"message": "at the tier approve the agent casts no votes",
	"hint": "`writ status` shows what the next tier needs (autonomy.earn)",
} if {
	input.action.kind == "moltbook.upvote"
	autonomy.tier == "approve"
}

# METADATA
# title: moltbook.no_challenge
# description: Denies an answer unless that write was given that code in the last five minutes.
deny contains {
	"rule": "moltbook.no_challenge",
	"message": "no write of this agent's has an open challenge with that code",
	"hint": "a challenge is open for five minutes after its post or comment; no setting allows it",
} if {
	input.action.kind == "moltbook.verify"
	not answers_challenge
}

marks contains {"scope": "write", "name": "published", "value": input.action.key} if _publishing

# METADATA
# description: The action completes a post or comment that was allowed, so no tier holds it.
answers_challenge if {
	input.action.kind == "moltbook.verify"
	is_string(_write.challenge)
	_write.challenge == _params.code
}

_publishing if input.action.kind in {"moltbook.post", "moltbook.comment"}

_answering if input.action.kind in {"moltbook.comment", "moltbook.upvote"}

_speaking if _publishing

_speaking if _answering

_item := input.facts.run.item

_write := input.facts.subjects.write

_parent := object.get(_params, "parent_id", "")

_seen if {
	_item.post_id == _params.post_id
	_item.comment_id == _parent
	input.effect.recipients == [_item.author]
}

_open if {
	_item.closed == false
	is_string(_item.author)
	_item.author != ""
}

_shallow if _parent == ""

_shallow if data.writ.settings.moltbook.max_depth - _item.depth > 0

_parts := {"moltbook.post": {"title": "title", "content": "post"}, "moltbook.comment": {"content": "comment"}}

_fits(field, part) if {
	text := object.get(_params, field, "")
	is_string(text)
	data.writ.settings.moltbook.lengths[part] - count(text) >= 0
}

_unsaid if object.filter(_write, ["published"]) == {}

# The engine asks again about a key only after its write has failed.
_unsaid if _write.published == input.action.key

_keyed if {
	input.action.kind == "moltbook.post"
	startswith(input.action.key, "post:")
}

_keyed if input.action.key == _keys[input.action.kind]

_keys["moltbook.comment"] := concat(":", ["comment", _params.post_id, _parent])

_keys["moltbook.upvote"] := concat(":", ["upvote", _params.post_id])

_keys["moltbook.verify"] := concat(":", ["verify", _params.write])
