package writ.rules.autonomy

_needs_no_approval if data.writ.rules.moltbook.answers_challenge

_shows_no_judgement if input.action.kind in {"moltbook.upvote", "moltbook.verify"}
