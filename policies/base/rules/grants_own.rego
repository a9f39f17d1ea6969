# METADATA
# title: grants_own
# description: |
#   No grant of tool.call reaches what governs the agent: Writ's own files, the host's settings, and an operator's
#   commands. These rules stop a call that names them. They cannot stop a program that finds them by itself.
package writ.rules.grants_own

import data.writ.lib

deny contains {
	"rule": "grants.own_files",
	"message": sprintf("%q is part of Writ's own %s", [path.resolved, path.own]),
	"hint": "an operator does that; no setting allows it",
} if {
	some path in _paths
	not path.own in {"", "host"}
	not _runs(path)
}

deny contains {
	"rule": "grants.own_files",
	"message": sprintf("this could move or remove %q, which has Writ's own files or the host's settings", [path.resolved]),
	"hint": "an operator does that; keep Writ's project outside the folder that the agent works on",
} if {
	some path in _paths
	_above(path)
	_moves(path)
}

deny contains {
	"rule": "grants.host_settings",
	"message": sprintf("%q has the host's settings for hooks and servers", [path.resolved]),
	"hint": "an operator changes those; no setting allows it",
} if {
	some path in _paths
	_host_settings(path)
}

deny contains {
	"rule": "grants.host_settings",
	"message": "this command changes the host's settings for hooks and servers",
	"hint": "an operator changes those; no setting allows it",
} if {
	some host, changes in _host_commands
	regex.match(sprintf(`(^|[ /;&|(])(%s)(\.mjs|@\S+)?( -\S+( [^-\s]\S*)?)* (%s)\b`, [host, changes]), _command)
}

deny contains {
	"rule": "grants.host_settings",
	"message": "this tool reaches OpenClaw's plugins or settings, and could turn Writ off",
	"hint": "an operator changes those; no setting allows it",
} if {
	lib.tool_call
	input.action.params.server == "openclaw"
	harmless := _openclaw_actions[input.action.params.tool]
	action := object.get(input.action.params, ["arguments", "action"], "")
	not action in harmless
}

deny contains {
	"rule": "grants.operator_command",
	"message": "this is a command of Writ's operator",
	"hint": "an operator runs that; no setting allows it",
} if {
	regex.match(sprintf(`(?i)(^|[^\w.-])writ(\.exe|@\S+)?( -[^;&|]*)? (%s)\b`, [_verbs]), _command)
}

_moves(_) if regex.match(`(^|[ /;&|(])((rm|rmdir|mv|chmod|chown|ln|rsync) |find .* -delete\b)`, _command)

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

_host_commands := {
	"claude|codex|openclaw": "(mcp|config|plugins?) (add|remove|set|unset|disable|uninstall)",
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

# A command that the settings know runs no text in its quotes, so a commit's message may name anything.
_paths contains path if {
	some path in input.effect.local.paths
	not path.loose
}

_paths contains path if {
	not lib.known_command
	some path in input.effect.local.paths
}

_command := concat(" ", [word | some word in input.effect.local.command.words; not contains(word, " ")]) if {
	lib.known_command
} else := input.effect.local.command.flat

# To run the program is not to change it. What it is told to do is for the last rule.
_runs(path) if {
	path.own == "program"
	startswith(_command, concat("", [path.named, " "]))
	strings.count(_command, path.named) == 1
}

_above(path) if path.above

_above(path) if regex.match(`(?i)/\.(claude|codex|openclaw(-[^/]+)?|clawdbot)$`, path.named)

_host_settings(path) if path.own == "host"

_host_settings(path) if {
	some name in [path.named, path.resolved]
	regex.match(_host_files, replace(name, `\`, "/"))
}

_host_files := concat("|", [
	`(?i)/\.claude/(settings[^/]*\.json$|hooks/)`,
	`/(\.claude|\.mcp|managed-settings|managed-mcp)\.json$`,
	`/\.codex/(hooks\.json|config\.toml)$`,
	`/\.(openclaw(-[^/]+)?|clawdbot)/((openclaw|clawdbot)\.json$|\.env$|extensions/)`,
])
