package writ.rules.grants_own_test

import data.writ.fixtures
import data.writ.rules.grants_own

_denials(changes) := names if {
	world := fixtures.changed(fixtures.call, changes)
	denials := grants_own.deny with input as world with data.writ.settings as world.settings
	names := fixtures.names(denials)
}

_at(fields) := {"effect/local/paths": [fixtures.path_with(fields)]}

test_a_call_on_what_governs_the_agent_is_denied[name] if {
	some name, [fields, want] in {
		"an ordinary file": [{}, []],
		"the policy": [{"own": "policy"}, ["grants.own_files"]],
		"the program": [{"own": "program"}, ["grants.own_files"]],
		"a folder above": [{"above": true}, []],
		"linked settings": [{"own": "host"}, ["grants.host_settings"]],
		"settings by name": [{"named": "/p/.Claude/settings.local.json"}, ["grants.host_settings"]],
		"settings behind a link": [{"resolved": `C:\p\.codex\hooks.json`}, ["grants.host_settings"]],
		"the list of servers": [{"named": "/p/.mcp.json"}, ["grants.host_settings"]],
		"another profile's": [{"named": "/h/.openclaw-work/openclaw.json"}, ["grants.host_settings"]],
		"a profile's workspace": [{"named": "/h/.openclaw-work/workspace/.env"}, []],
		"other settings": [{"named": "/p/.vscode/settings.json"}, []],
	}
	_denials(_at(fields)) == want
}

test_a_command_is_read_as_far_as_it_is_known[name] if {
	quoted := _at({"own": "state", "loose": true})
	program := _at({"own": "program", "named": "/bin/writ", "use": "run"})
	removed := _at({"above": true, "use": "remove"})
	unread := {"effect/local/command": {"words": [], "compound": true, "flat": "rm ( writ resume", "unreadable": "why"}}
	some name, [words, changes, want] in {
		"a commit's message": [["git", "commit", "-m", "writ stop state"], {}, []],
		"the same without parts": [
			[], object.union(quoted, {"effect/local/command": {
				"words": ["git", "commit", "-m", "writ stop state"],
				"compound": false,
				"flat": "git commit",
			}}),
			[],
		],
		"what cannot be read": [[], object.union(removed, unread), ["grants.operator_command", "grants.own_files"]],
		"closing a folder above": [["chmod", "0", "."], _at({"above": true, "part": 0}), ["grants.own_files"]],
		"a search": [["ls", "writ", "log"], {}, []],
		"another shell": [["sh", "-c", "cat state"], quoted, ["grants.own_files"]],
		"removing a folder above": [["rm", "-r", "."], removed, ["grants.own_files"]],
		"removing the host's folder": [["rm"], _at({"named": "/p/.claude", "use": "remove"}), ["grants.own_files"]],
		"listing a folder above": [["ls", "."], _at({"above": true}), []],
		"an approval": [["writ", "approvals", "approve", "x"], {}, ["grants.operator_command"]],
		"after flags": [["/bin/writ", "--config", "x", "--json", "resume"], program, ["grants.operator_command"]],
		"after a name with a space": [["writ", "--config", "a b/c", "resume"], {}, ["grants.operator_command"]],
		"removing the gateway": [["claude", "mcp", "remove", "writ"], {}, ["grants.host_settings"]],
		"in a profile": [["openclaw", "--profile", "a", "plugins", "disable", "writ"], {}, ["grants.host_settings"]],
		"patching the settings": [["openclaw", "--dev", "config", "patch"], {}, ["grants.host_settings"]],
		"listing the host's servers": [["claude", "mcp", "list"], {}, []],
		"in another shell": [["sh", "-c", "writ flow clear"], {}, ["grants.operator_command"]],
		"a rollback": [["writ", "policy", "rollback"], {}, ["grants.operator_command"]],
		"a policy's tests": [["/bin/writ", "policy", "test"], program, []],
		"a folder of that name": [["git", "log", "writ"], {}, []],
	}
	_denials(object.union(object.remove(fixtures.shell(words), object.keys(changes)), changes)) == want
}

test_openclaw_cannot_turn_writ_off_with_its_own_tools[name] if {
	some name, [server, tool, arguments, want] in {
		"disabling": ["openclaw", "plugins", {"action": "disable", "pluginId": "writ"}, ["grants.host_settings"]],
		"no action": ["openclaw", "plugins", {}, ["grants.host_settings"]],
		"listing": ["openclaw", "plugins", {"action": "list"}, []],
		"patching": ["openclaw", "gateway", {"action": "config.patch"}, ["grants.host_settings"]],
		"delegating": ["openclaw", "openclaw", {"message": "disable writ"}, ["grants.host_settings"]],
		"another server": ["shop", "plugins", {"action": "disable"}, []],
	}
	_denials({"action/params": {"server": server, "tool": tool, "arguments": arguments}}) == want
}

test_a_tool_cannot_move_a_folder_above_what_governs_the_agent[tool] if {
	some tool, want in {"move_file": ["grants.own_files"], "deleteFolder": ["grants.own_files"], "list_directory": []}
	_denials(object.union(_at({"above": true}), {"action/params/tool": tool})) == want
}

test_a_tool_may_move_something_to_the_root[tool] if {
	some tool, want in {"move_note": [], "remove_folder": ["grants.own_files"]}
	_denials(object.union(_at({"above": true, "named": "/", "resolved": "/"}), {"action/params/tool": tool})) == want
}
