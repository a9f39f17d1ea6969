# METADATA
# title: harm
# description: |
#   What a careful person wants to be asked about: what cannot be taken back, key files, writes outside the project or
#   to what runs later, and commands that policy cannot read. At the tier `auto`, only `harm.unreadable` and
#   `harm.interactive` hold until the run has read untrusted text.
package writ.rules.harm

import data.writ.lib
import data.writ.rules.autonomy

# METADATA
# title: harm.destroys
# description: |
#   Holds what cannot be taken back: removing work, discarding or overwriting history, dropping data, publishing and
#   deploying. Removing is ordinary for `files.disposable`, for temporary files, and for up to ten named files in the
#   project that are not `files.irreplaceable` or key files. A folder, a wildcard and a value that the line does not
#   show are held. `git checkout` and `git restore` of files count as removing, and so does writing over a database or a
#   key file. `git commit --amend` and `git rebase` pass, since the reflog undoes them.
hold contains {
	"rule": "harm.destroys",
	"message": sprintf("this cannot be taken back: %s%s", [concat("; ", array.slice(losses, 0, 3)), _more(losses)]),
	"hint": "a person approves it; files.disposable, commands and tools in the settings say what is harm",
	"scope": null,
} if {
	losses := sort(data.writ.scan.harm.losses | lib.request_losses)
	count(losses) > 0
	_careful
}

hold contains reason if {
	some reason in data.writ.scan.harm.questions
	_careful
}

# METADATA
# title: harm.unreadable
# description: |
#   Holds, at every tier, a command line that cannot be parsed or that runs a text which it does not show, as `python -c
#   "$CODE"` does. So it does for a line of more than 256 KiB, 200 commands or 200 variables.
hold contains {
	"rule": "harm.unreadable",
	"message": sprintf("Writ cannot tell what this runs: %s", [why]),
	"hint": "write the command out, or put it in a script of the project's; no setting allows it",
	"scope": null,
} if {
	lib.shell_call
	some why in array.slice(sort(_unreadable), 0, 3)
}

# METADATA
# title: harm.interactive
# description: |
#   Holds, at every tier, an interactive shell or interpreter under Codex or OpenClaw, where Writ does not see what is
#   typed into it.
hold contains {
	"rule": "harm.interactive",
	"message": sprintf("%s waits for commands, and the host does not show Writ what is typed into it", [lib.quoted(part)]),
	"hint": "give it its command or script at the start; commands.interactive in settings/data.yaml lists such programs",
} if {
	lib.unseen_input
	some part in lib.parts
	not part.fed
	not part.wraps
	some group in part.groups
	group.interactive
}

# METADATA
# description: The work on commands and paths, which needs no ledger.
scan := {"losses": lib.losses, "questions": _first_few}

_careful if autonomy.tier != "auto"

_careful if input.facts.run["flow:untrusted"]

_more(losses) := sprintf("; and %d more", [count(losses) - 3]) if {
	count(losses) > 3
} else := ""

_unreadable contains input.effect.local.command.unreadable

_unreadable contains sprintf("%s runs a program or a script that is not in the line", [lib.quoted(part)]) if {
	some part in lib.parts
	part.opaque
	not true in {group.opaque | some group in part.groups}
}

# An approval that is remembered would cover those that are not shown, so with too many there is none.
_first_few := _questions if {
	count(_questions) <= 10
} else := {object.union(reason, {"scope": null}) |
	some rule in {question.rule | some question in _questions}
	some reason in array.slice(sort([question | some question in _questions; question.rule == rule]), 0, 5)
}

# METADATA
# title: harm.command
# description: |
#   Holds a command in a group under `commands` that has `asks`. The default groups print a key, change who has access,
#   stop a service, schedule a job, or set a program or a URL for Git.
_questions contains {
	"rule": "harm.command",
	"message": sprintf("%s %s", [lib.quoted(part), group.asks]),
	"hint": "a person approves it; the group that asks is under commands in the settings",
	"scope": {"call": concat(" ", part.words)},
} if {
	lib.shell_call
	some part in lib.parts
	some group in part.groups
	group.asks
	not "destroys" in group.traits
}

# METADATA
# title: harm.key_file
# description: Holds a read of a file on `files.keys`, such as `.env`, unless it is on `files.not_keys`.
_questions contains {
	"rule": "harm.key_file",
	"message": sprintf("this reads %q, which holds keys or passwords", [path.short]),
	"hint": "a person approves it; if it holds none, add it to files.not_keys in settings/data.yaml",
	"scope": {"destination": path.short},
} if {
	some path in lib.paths
	_reads(path)
	lib.key_file(path)
}

# METADATA
# title: harm.runs_later
# description: Holds a change to a file on `files.runs_later`, such as a shell's profile or a Git hook.
_questions contains {
	"rule": "harm.runs_later",
	"message": sprintf("this changes %q, which runs later by itself", [path.short]),
	"hint": "a person approves it; files.runs_later in the settings lists such files",
	"scope": {"destination": path.short},
} if {
	some path in lib.paths
	_changes(path)
	lib.file_in(path, "runs_later")
}

# METADATA
# title: harm.outside
# description: |
#   Holds a write outside the project by a command or a host's own tool, except to a temporary folder or to
#   `files.writable`.
_questions contains {
	"rule": "harm.outside",
	"message": sprintf("this writes to %q, outside the project", [path.short]),
	"hint": "a person approves it, or adds the folder to files.writable in settings/data.yaml",
	"scope": {"destination": regex.replace(path.short, `[^/]*$`, "")},
} if {
	_on_this_machine
	not input.effect.local.sandboxed
	some path in lib.paths
	path.where == "elsewhere"
	_changes(path)
	not lib.file_in(path, "runs_later")
	not lib.file_at(path, "writable")
	not lib.file_at(path, "disposable")
}

_on_this_machine if input.effect.local.built_in

_on_this_machine if lib.shell_call

_reads(path) if path.use in {"read", "mention", "move"}

_reads(path) if {
	_opens(path)
	lib.traits & {"private", "sends"} != set()
}

_changes(path) if path.use in {"write", "move"}

_changes(path) if {
	path.use == "remove"
	path.where == "project"
}

_changes(path) if {
	_opens(path)
	"writes" in lib.traits
}

# A shell's own arguments name only the folder that it starts in.
_opens(path) if {
	path.use == "open"
	not lib.shell_call
}
