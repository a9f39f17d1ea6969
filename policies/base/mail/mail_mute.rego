# When a thread is silent: the owner muted it, the judge refused a reply, or it has run on without the owner.
package writ.rules.mail

# METADATA
# title: mail.muted
# description: |
#   Denies every step on a thread that the owner has muted, until `unmute`, and on one where the judge refused a reply,
#   until the owner writes on it.
deny contains {
	"rule": "mail.muted",
	"message": "the owner muted this thread",
	"hint": "the owner ends that with a reply whose first line is unmute; no setting allows it",
} if {
	_handling
	_thread.muted
	not _commanding
}

deny contains {
	"rule": "mail.muted",
	"message": "the judge refused a reply on this thread",
	"hint": "the thread is silent until the owner writes on it again; no setting allows it",
} if {
	_handling
	_thread.refusal
	not _owner_writes
	not _refused
}

# A limit's window slides, so it would let two slow assistants answer each other for ever. This count does not.
#
# METADATA
# title: mail.owner_silent
# description: |
#   Denies a guest's message after `mail.max_without_owner` of them in a row, until the owner writes on the thread. Time
#   does not reset the count.
deny contains {
	"rule": "mail.owner_silent",
	"message": "the thread has run on for too long without a message of the owner's",
	"hint": "it goes on once the owner writes on it; or raise mail.max_without_owner in settings/data.yaml",
} if {
	_first_admission
	_screening
	not _from_owner
	not _room_without_owner
}

# METADATA
# title: mail.not_a_command
# description: Denies `mail.mute` for anything but a message of the owner's whose first line is `mute` or `unmute`.
deny contains {
	"rule": "mail.not_a_command",
	"message": "only a message of the owner's whose first line is mute or unmute does that",
	"hint": "propose mail.admit for any other; no setting allows it",
} if {
	_commanding
	not _owner_says("mute")
	not _owner_says("unmute")
}

_commanding if input.action.kind == "mail.mute"

_owner_says(word) if {
	_commanding
	_from_owner
	_message.command == word
}

_owner_writes if {
	_admitting
	_from_owner
}

_without_owner := object.get(input.facts.subjects, ["thread", "without_owner"], 0)

_room_without_owner if data.writ.settings.mail.max_without_owner - _without_owner > 0

marks contains {"scope": "thread", "name": "muted", "value": value} if {
	_first_admission
	some word, value in {"mute": true, "unmute": null}
	_owner_says(word)
}

marks contains {"scope": "thread", "name": name, "value": null} if {
	_first_admission
	_from_owner
	not _overtaken
	some name in ["refusal", "without_owner"]
}

marks contains {"scope": "thread", "name": "without_owner", "value": _without_owner + 1} if {
	_first_admission
	not _from_owner
}
