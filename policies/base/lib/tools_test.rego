package writ.lib_test

import data.writ.fixtures

_every_trait := {"writes", "sends", "private", "untrusted"}

_says(changes) := _answer(fixtures.changed(fixtures.call, changes))

_answer(world) := answer if {
	answer := data.writ.tool with input as world with data.writ.settings as world.settings
}

_outside := {"effect/local/paths": [fixtures.path_with({"outside": true})]}

test_a_tool_has_the_traits_of_its_entry[name] if {
	entry := "settings/tools/box/tool"
	reader := {"traits": ["private"], "outside": ["untrusted"]}
	some name, [changes, want] in {
		"not listed": [{}, _every_trait],
		"no settings": [{"settings/tools": fixtures.absent}, _every_trait],
		"none": [{entry: []}, set()],
		"a list": [{entry: ["sends"]}, {"sends"}],
		"null": [{entry: null}, _every_trait],
		"only recipients": [{entry: {"recipients": ["to"]}}, _every_trait],
		"in the project": [{entry: reader, "effect/local/paths": [fixtures.path_with({})]}, {"private"}],
		"outside it": [object.union({entry: reader}, _outside), {"private", "untrusted"}],
	}
	_says(changes).traits == want
}

_read(tool, arguments) := {
	"effect/local/mcp_read": true,
	"action/params/tool": tool,
	"action/params/arguments": arguments,
}

test_a_read_sends_only_if_it_has_the_agents_own_text[name] if {
	marks := {"private", "untrusted"}
	some name, [changes, want] in {
		"a listed resource": [_read("@resources", {"uri": "a://b"}), marks],
		"any other": [_read("@templates", {"uri": "a://b"}), (marks | {"sends"})],
		"a prompt": [_read("@prompts", {"name": "a"}), marks],
		"one with arguments": [_read("@prompts", {"name": "a", "arguments": {"b": "c"}}), (marks | {"sends"})],
		"an entry": [object.union(_read("@prompts", {}), {"settings/tools/box/@prompts": []}), set()],
		"a host's tool of that name": [{"action/params/tool": "@resources"}, _every_trait],
	}
	_says(changes).traits == want
}

test_only_a_url_in_a_uri_is_a_link[given] if {
	some given, want in {
		"notes://today.md": set(),
		"HTTPS://a.example/b": {"HTTPS://a.example/b"},
		"page://get?url=http://a.example": {"http://a.example"},
	}
	_says(_read("@templates", {"uri": given})).links == want
}

test_the_settings_name_the_arguments_with_recipients if {
	_says({}).recipients == set()
	_says({"settings/tools/box/tool": {"traits": [], "recipients": ["to"]}}).recipients == {"to"}
}

test_a_send_also_has_the_recipients_that_are_named_so[name] if {
	arguments := {"action/params/arguments": {"to": "fr", "message": {"Bcc": ["jo@a.example"]}}}
	some name, [entry, want] in {
		"traits alone": [["sends"], {"message.Bcc"}],
		"beside the settings'": [{"recipients": ["to"]}, {"to", "message.Bcc"}],
		"turned off": [{"recipients": []}, set()],
		"exempt": [{"not_recipients": ["message"]}, set()],
		"no send": [["writes"], set()],
	}
	_says(object.union(arguments, {"settings/tools/box/tool": entry})).recipients == want
}

test_only_an_address_counts_as_a_recipient[name] if {
	some name, [arguments, want] in {
		"a path": [{"to": "icons/logo@2x.png"}, set()],
		"a colour": [{"to": "#ff0000"}, set()],
		"an attendee": [{"attendees": [{"email": "jo@a.example", "comment": "ask al@a.example"}]}, {"attendees.email"}],
	}
	_says({"action/params/arguments": arguments, "settings/tools/box/tool": ["sends"]}).recipients == want
}
