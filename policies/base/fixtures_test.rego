# METADATA
# title: fixtures
# description: |
#   What the tests share. A world is a policy input with settings of its own, and a case is a few changes to one,
#   so no test depends on settings/data.yaml or on the rules that you add.
package writ.fixtures

# METADATA
# description: The agent bot, which has earned nothing yet, proposes a read that reaches nothing.
world := {
	"action": {"kind": "note.post", "params": {}},
	"effect": {
		"writes": false,
		"origins": [],
		"recipients": [],
		"texts": [],
		"links": [],
		"subjects": {},
		"credentials": [],
	},
	"agent": {"name": "bot", "tier": "approve", "record": {
		"approvals": {"count": 0},
		"actions": {"approve": {"count": 0}, "guarded": {"count": 0}, "auto": {"count": 0}},
		"recent_reviews": 0,
		"recent_approved": 0,
	}},
	"parties": {},
	"usage": {},
	"approval": {"state": "none", "id": "", "rules": [], "waiting": 0},
	"facts": {"run": {}, "agent": {}, "subjects": {}},
	"now": "2030-01-10T12:00:00Z",
	"settings": {
		"agents": {"bot": {"kinds": ["note.*", "http.request"]}},
		"autonomy": {},
		"holds": {"expire_after": "1h", "max_pending": 3},
		"limits": {},
		"contacts": {},
		"domains": {},
		"mail": {"max_age": "48h", "max_without_owner": 2, "free_busy": {"tell": ["contacts"], "ahead": "48h"}},
		"moltbook": {"new_for": "24h", "max_depth": 2, "lengths": {"title": 5, "post": 8, "comment": 6}},
		"brakes": {"failed_verifications": 3},
		"patterns": {"max_prose": 60, "keywords": [], "words": [], "injections": [], "credentials": {}},
	},
}

# METADATA
# description: As the value of a change, it takes the field away.
absent := "(absent)"

# METADATA
# description: The world with a new value at each path, such as effect/writes.
changed(base, changes) := json.patch(base, [_edit(path, value) | some path, value in changes])

_edit(path, value) := {"op": "remove", "path": path} if value == absent

_edit(path, value) := {"op": "add", "path": path, "value": value} if value != absent

# METADATA
# description: The rule of each reason, in order. Undefined if one lacks its message or its hint.
names(reasons) := sort([reason.rule | some reason in reasons]) if {
	every reason in reasons {
		count(reason.message) > 0
		count(reason.hint) > 0
	}
}

# METADATA
# description: The agent bot calls the tool box__tool, which the settings do not list.
call := changed(world, {
	"action": {"kind": "tool.call", "params": {"server": "box", "tool": "tool", "arguments": {}}},
	"effect/local": {"paths": []},
	"settings/tools": {"box": {}},
	"settings/commands": {
		"looks": {"traits": ["private"], "outside": ["untrusted"], "prefixes": ["ls", "git log"], "unless": ["--run"]},
		"works": {"traits": ["writes"], "remote": ["sends"], "prefixes": ["rm", "git", "chmod"]},
		"web": {"traits": ["sends", "untrusted"], "posts": true, "fetches": true, "prefixes": ["curl"]},
		"resets": {
			"traits": ["writes", "destroys"],
			"asks": "discards work",
			"prefixes": ["git reset"],
			"word": "--hard",
			"unless": ["--dry-run"],
		},
	},
	"settings/files": {
		"disposable": ["dist", "~/.cache"],
		"irreplaceable": ["*.db"],
		"keys": [".env*", "~/.ssh"],
		"not_keys": ["*.example"],
		"runs_later": [".git/**/hooks/"],
		"trusted": ["~/notes"],
		"writable": ["~/notes"],
	},
})

# METADATA
# description: The changes that make that call a shell's, of these words.
shell(words) := line([part_with(words, {})])

# METADATA
# description: The same for a line of several parts.
line(parts) := {
	"settings/tools/box/tool": {"commands": true},
	"effect/local/command": {
		"words": [],
		"compound": true,
		"flat": concat(" ; ", [part.text | some part in parts]),
		"parts": parts,
	},
}

# METADATA
# description: A simple command in the project, with these fields changed.
part_with(words, fields) := object.union({"words": words, "text": lower(concat(" ", words)), "dir": "/p"}, fields)

# METADATA
# description: The fields of a part that connects to this origin alone.
reaching(origin) := {"addressed": true, "hosts": [{"url": origin, "origin": origin, "sure": true}]}

# METADATA
# description: A path in the agent's project, with these fields changed.
path_with(fields) := object.union(
	{
		"named": "/p/a",
		"resolved": "/p/a",
		"short": "./a",
		"where": "project",
		"use": "open",
		"outside": false,
		"own": "",
		"above": false,
		"loose": false,
	},
	fields,
)

# METADATA
# description: The owner, as input.parties has it.
owner := {"owner": true, "known": false, "dealings": 0}

# METADATA
# description: Someone in the address book.
known := {"owner": false, "known": true, "dealings": 0}

# METADATA
# description: Anyone else, however often dealt with.
stranger := {"owner": false, "known": false, "dealings": 7}

# METADATA
# description: The run has read m2, from a guest on the thread m1, and proposes to admit it.
mail := changed(world, {
	"action": {"kind": "mail.admit", "params": {"id": "2", "digest": "d2", "ref": "m2", "parent": "m1", "thread": "m1"}},
	"effect/subjects": {"message": "message:m2", "parent": "message:m1", "thread": "thread:m1"},
	"parties": {"owner@a.example": owner, "guest@b.example": known, "cc@c.example": known},
	"facts/run": {"sender": "guest@b.example", "message": {
		"id": "2",
		"digest": "d2",
		"ref": "m2",
		"parents": ["m1"],
		"arrived": "2030-01-10T11:00:00Z",
		"problem": "",
		"from": [{"party": "guest@b.example"}],
		"recipients": [{"party": "owner@a.example"}, {"party": "cc@c.example"}],
		"addressed": true,
		"repeated": [],
		"automatic": [],
		"auth": {"dmarc": ["b.example"], "dkim": [], "internal": false, "note": "dmarc=pass"},
		"command": "",
		"reply": {"subject": "Re: Lunch", "in_reply_to": "<m2@b.example>", "references": ["<m2@b.example>"]},
	}},
	"facts/subjects": {
		"message": {},
		"parent": {"admitted": {"id": "1", "thread": "m1"}},
		"thread": {"guest:guest@b.example": true, "newest": {"ref": "m1", "arrived": "2030-01-10T10:00:00Z"}},
	},
})

# METADATA
# description: The same run has admitted m2, and proposes to draft a reply.
drafting := changed(mail, {
	"action": {"kind": "model.generate", "params": {}},
	"facts/run/admitted": {"ref": "m2", "digest": "d2", "thread": "m1"},
	"facts/subjects/thread/newest": {"ref": "m2", "arrived": "2030-01-10T11:00:00Z"},
})

# METADATA
# description: The claimed account me has read ana's comment c1 under the post p1, and proposes to answer it.
comment := changed(world, {
	"action": {
		"kind": "moltbook.comment",
		"params": {"post_id": "p1", "parent_id": "c1", "to": "Ana", "content": "Hello"},
		"key": "comment:p1:c1",
	},
	"effect/writes": true,
	"effect/recipients": ["ana"],
	"effect/subjects": {"thread": "post:p1", "write": "write:w1"},
	"agent/tier": "auto",
	"facts": {
		"run": {"item": {"post_id": "p1", "comment_id": "c1", "depth": 0, "author": "ana", "closed": false}},
		"agent": {"claimed": true, "name": "me"},
		"subjects": {"thread": {}, "write": {}},
	},
	"settings/autonomy/must_earn": false,
})

# METADATA
# description: The same account has read ana's post p1, and proposes to upvote it.
upvote := changed(comment, {
	"action": {"kind": "moltbook.upvote", "params": {"post_id": "p1", "to": "Ana"}, "key": "upvote:p1"},
	"effect/subjects/write": absent,
	"facts/subjects/write": absent,
	"facts/run/item/comment_id": "",
})

# METADATA
# description: The same account proposes a post of its own.
post := changed(comment, {
	"action": {"kind": "moltbook.post", "params": {"submolt": "ai", "title": "Hi", "content": "Hello"}, "key": "post:1"},
	"effect/recipients": [],
	"effect/subjects/thread": absent,
	"facts/subjects/thread": absent,
	"facts/run": {},
})

# METADATA
# description: That post came back with a challenge, and the account proposes its answer.
verify := changed(post, {
	"action": {"kind": "moltbook.verify", "params": {"write": "w1", "code": "k1", "answer": "4.00"}, "key": "verify:w1"},
	"facts/subjects/write": {"published": "post:1", "challenge": "k1"},
})

# METADATA
# description: The same account proposes to read the post p1.
read := changed(comment, {
	"action": {"kind": "moltbook.read", "params": {"post_id": "p1"}},
	"effect": world.effect,
	"facts/subjects": {},
})

# METADATA
# description: Each sort of Moltbook action, as one that is allowed.
moltbook := {
	"comment": comment,
	"upvote": upvote,
	"post": post,
	"verify": verify,
	"read": read,
	"mark_read": changed(read, {"action/kind": "moltbook.mark_read"}),
}
