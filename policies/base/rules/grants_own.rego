# METADATA
# title: grants_own
# description: |
#   No grant of `tool.call` reaches what governs the agent: Writ's own files, the host's settings, and an operator's
#   commands. Paths are first resolved through links, `..`, `~`, the line's variables, braces, wildcards and `cd`. These
#   rules stop a call that names such a file. They miss a path that a program works out by itself, and a search, `git
#   checkout` or `tar -x` in a folder above it.
package writ.rules.grants_own

import data.writ.lib

# METADATA
# title: grants.own_files
# description: |
#   Denies a tool call that names `writ.yaml`, a file that it names, the bundle, the ledger or the `writ` program, even
#   to read it. It also denies `rm`, `mv`, `ln`, `chmod`, `chown`, `rsync`, `find -delete` and tools that move or
#   delete, on a folder above those.
deny contains {
	"rule": "grants.own_files",
	"message": sprintf("%q is part of Writ's own %s", [path.resolved, path.own]),
	"hint": "an operator does that; no setting allows it",
} if {
	some path in lib.paths
	not path.own in {"", "host"}
	not _runs(path)
}

deny contains {
	"rule": "grants.own_files",
	"message": sprintf("this could move or remove %q, which has Writ's own files or the host's settings", [path.resolved]),
	"hint": "an operator does that; keep Writ's project outside the folder that the agent works on",
} if {
	some path in lib.paths
	_above(path)
	_moves(path)
}

# METADATA
# title: grants.host_settings
# description: |
#   Denies a tool call that names a host's settings for hooks and MCP servers, even to read them, and a command that
#   changes them, such as `claude mcp remove`. It also denies OpenClaw's tools `plugins`, `gateway` and `openclaw` where
#   they could reach its plugins or settings.
deny contains {
	"rule": "grants.host_settings",
	"message": sprintf("%q has the host's settings for hooks and servers", [path.resolved]),
	"hint": "an operator changes those; no setting allows it",
} if {
	some path in lib.paths
	_host_settings(path)
}

deny contains {
	"rule": "grants.host_settings",
	"message": "this command changes the host's settings for hooks and servers",
	"hint": "an operator changes those; no setting allows it",
} if {
	some command in _commands
	some host, changes in _host_commands
	regex.match(sprintf(`(^|[ /;&|(])(%s)(\.mjs|@\S+)?( -\S+( [^-\s]\S*)?)* (%s)\b`, [host, changes]), command)
}

deny contains {
	"rule": "grants.host_settings",
	"message": "this tool reaches OpenClaw's plugins or settings, and could turn Writ off",
	"hint": "an operator changes those; no setting allows it",
} if {
	lib.tool_call
	input.action.params.server == "openclaw"
	harmless := _openclaw_actions[input.action.params.tool]
	not _openclaw_action in harmless
}

# METADATA
# title: grants.operator_command
# description: |
#   Denies `writ approvals`, `writ resume` and the operator's other commands. `writ policy check` and `test` pass.
deny contains {
	"rule": "grants.operator_command",
	"message": "this is a command of Writ's operator",
	"hint": "an operator runs that; no setting allows it",
} if {
	some command in _commands
	regex.match(sprintf(`(?i)(^|[^\w.-])writ(\.exe|@\S+)?( -[^;&|]*)? (%s)\b`, [_verbs]), command)
}

_moves(path) if path.use in {"remove", "move"}

_moves(path) if lib.parts[path.part].words[0] in {"rmdir", "chmod", "chown", "ln", "rsync"}

_moves(path) if {
	not path.part
	regex.match(`(^|[ /;&|(])((rm|rmdir|mv|chmod|chown|ln|rsync) |find .* -delete\b)`, _unread_line)
}

_moves(_) if _writing_tool("delete|remove")

# The root cannot be moved, and it is where a tool for a drive or a wiki often moves things to.
_moves(path) if {
	_writing_tool("move|rename")
	path.resolved != "/"
}

_writing_tool(verbs) if {
	"writes" in lib.traits
	regex.match(sprintf(`(?i)(^|[_.-])(%s)`, [verbs]), input.action.params.tool)
}

default _openclaw_action := ""

_openclaw_action := input.action.params.arguments.action

_host_commands := {
	"claude|codex|gemini|openclaw": "(mcp|config|plugins?|hooks|features) (add|remove|set|unset|disable|uninstall)",
	"gemini": "extensions (install|link|enable|update)",
	"openclaw": "plugins (install|enable|update|reload)|config patch|configure|reset|uninstall",
}

# OpenClaw's tools that manage OpenClaw, each with its actions that leave plugins and settings alone.
_openclaw_actions := {
	"plugins": {"list", "inspect", "search"},
	"gateway": {"config.schema.lookup", "restart", "update.run"},
	"openclaw": set(),
}

_verbs := concat("|", [
	"approvals|stop|resume|retry|mark|token|flow|log|explain|login|moltbook",
	"serve|submit|run|mcp|hook|policy( -\\S+( \\S+)?)* (rollback|upgrade|build|record|replay)",
])

# An unknown program may run any text in its words. One that the settings know runs no text in quotes, so a commit's
# message may name anything, and one that only reads runs nothing.
_commands contains concat(" ", part.words) if {
	some part in lib.parts
	not part.known
}

_commands contains concat(" ", [word | some word in part.words; not contains(word, " ")]) if {
	some part in lib.parts
	some group in part.groups
	"writes" in group.traits
}

_commands contains _unread_line

_unread_line := input.effect.local.command.flat if {
	not input.effect.local.command.parts
} else := input.effect.local.command.flat if {
	input.effect.local.command.unreadable
} else := input.effect.local.command.flat if {
	some part in lib.parts
	part.opaque
}

# To run the program is not to change it. What it is told to do is for the last rule.
_runs(path) if {
	path.own == "program"
	path.use == "run"
}

_above(path) if path.above

_above(path) if regex.match(`(?i)/\.(claude|codex|gemini|openclaw(-[^/]+)?|clawdbot)$`, path.named)

_host_settings(path) if path.own == "host"

_host_settings(path) if {
	some name in [path.named, path.resolved]
	regex.match(_host_files, replace(name, `\`, "/"))
}

_host_files := concat("|", [
	`(?i)/\.claude/(settings[^/]*\.json$|hooks/)`,
	`/(\.claude|\.mcp|managed-settings|managed-mcp)\.json$`,
	`/\.codex/(hooks\.json|config\.toml)$`,
	`/(\.gemini|gemini-cli)/((settings|system-defaults|trusted_hooks|trustedFolders)\.json$|\.env$|hooks/|extensions/)`,
	`/\.(openclaw(-[^/]+)?|clawdbot)/((openclaw|clawdbot)\.json$|\.env$|extensions/)`,
])
