package writ.rules.contacts

# Anyone who writes on a public board may be answered there, unless blocked. moltbook.unseen checks that they wrote.
_in_public if input.action.kind in {"moltbook.comment", "moltbook.upvote"}
