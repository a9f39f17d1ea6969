package writ.rules.domains_test

import data.writ.fixtures
import data.writ.rules.domains

_listed := fixtures.changed(fixtures.world, {
	"settings/agents/bot/origins": [
		"https://api.example.com",
		"HTTPS://Loud.Example.com.:443/",
		"http://plain.example.com:80",
		"http://odd.example.com:443",
		"https://*.example.org",
		"http://10.0.0.5:8080",
		"imaps://imap.example.com:993",
		"smtps://smtp.example.com:465",
	],
	"settings/agents/bot/links": ["https://docs.example.com", "https://*.example.net"],
})

_prompt := fixtures.changed(_listed, {
	"action/kind": "model.generate",
	"effect/origins": ["http://127.0.0.1:11434"],
	"facts/subjects/model": {"inspected": {"remote": false}},
})

_domains(base, changes) := result if {
	world := fixtures.changed(base, changes)
	result := domains with input as world with data.writ.settings as world.settings
}

_denials(base, changes) := fixtures.names(_domains(base, changes).deny)

test_an_origin_matches_exactly[origin] if {
	some origin, want in {
		"https://api.example.com": [],
		"https://loud.example.com": [],
		"http://plain.example.com": [],
		"http://odd.example.com:443": [],
		"imaps://imap.example.com": [],
		"smtps://smtp.example.com": [],
		"smtp://smtp.example.com:587": ["domains.origin"],
		"http://odd.example.com": ["domains.origin"],
		"http://api.example.com": ["domains.origin"],
		"https://api.example.com:8443": ["domains.origin"],
		"https://v2.api.example.com": ["domains.origin"],
		"https://api.example.com.evil.example": ["domains.origin"],
		"https://a.example.org": [],
		"https://a.b.example.org": [],
		"https://example.org": ["domains.origin"],
		"https://badexample.org": ["domains.origin"],
		"http://a.example.org": ["domains.origin"],
		"https://a.example.org:8443": ["domains.origin"],
		"https://@a.example.org": ["domains.user_info"],
		"https://docs.example.com": ["domains.origin"],
		"http://127.0.0.1:11434": ["domains.origin"],
		"": ["domains.origin"],
	}
	_denials(_listed, {"effect/origins": [origin]}) == want
}

test_each_origin_must_be_listed[name] if {
	some name, origins in {
		"one of two": ["https://api.example.com", "https://evil.example"],
		"null": [null],
		"a number": [7],
	}
	_denials(_listed, {"effect/origins": origins}) == ["domains.origin"]
}

test_without_a_list_nothing_is_listed[value] if {
	some value in [fixtures.absent, null, "https://api.example.com"]
	_denials(_listed, {
		"effect/origins": ["https://api.example.com"],
		"effect/links": [{"url": "https://docs.example.com", "origin": "https://docs.example.com"}],
		"settings/agents/bot/origins": value,
		"settings/agents/bot/links": value,
	}) == ["domains.link", "domains.origin"]
}

test_a_wildcard_opens_no_private_address if {
	origins := ["http://10.0.0.5:8080", "https://a.example.org", "http://127.0.0.1:11434"]
	_domains(_listed, {"effect/origins": origins}).private == {"http://10.0.0.5:8080"}
	_domains(_prompt, {}).private == {"http://127.0.0.1:11434"}
}

test_an_approved_origin_may_be_private[name] if {
	some name, [state, rule, opened] in {
		"approved": ["approved", "domains.origin", true],
		"pending": ["pending", "domains.origin", false],
		"approved for something else": ["approved", "flow.send", false],
	}
	changes := {"effect/origins": ["http://10.0.0.6"], "approval/state": state, "approval/rules": [rule]}
	_domains(_listed, changes).private == {"http://10.0.0.6" | opened}
}

test_links_have_their_own_list[name] if {
	some name, [link, want] in {
		"listed": [{"origin": "https://docs.example.com"}, []],
		"under a wildcard": [{"origin": "https://www.example.net"}, []],
		"with user info": [{"origin": "https://@www.example.net"}, ["domains.link"]],
		"listed for connections": [{"origin": "https://api.example.com"}, ["domains.link"]],
		"no origin to trust": [{"origin": ""}, ["domains.link"]],
		"origin null": [{"origin": null}, ["domains.link"]],
		"origin missing": [{}, ["domains.link"]],
	}
	_denials(_listed, {"effect/links": [object.union(link, {"url": "u"})]}) == want
}

test_five_links_are_reported_at_most if {
	links := [{"url": sprintf("u%d", [n]), "origin": ""} | some n in numbers.range(1, 9)]
	_denials(_listed, {"effect/links": links}) == ["domains.link" | some _ in numbers.range(1, 5)]
}

test_a_prompt_stays_on_this_machine[name] if {
	remote := "facts/subjects/model/inspected/remote"
	route := {"origin": "https://m.example", "methods": ["POST"], "paths": ["/v1/**"], "traits": ["model"]}
	routed := {"effect/origins": ["https://m.example"], "settings/agents/bot/routes": ["m"]}
	some name, [changes, want] in {
		"local": [{}, []],
		"another host": [{"effect/origins": ["https://models.example"]}, ["domains.origin"]],
		"a listed host": [{"effect/origins": ["http://10.0.0.5:8080"]}, []],
		"a model route's host": [object.union(routed, {"settings/routes": {"m": route}}), []],
		"another route's": [
			object.union(routed, {"settings/routes": {"m": object.union(route, {"traits": []})}}),
			["domains.origin"],
		],
		"forwarded": [{remote: true}, ["domains.cloud_model"]],
		"forwarded, with leave": [{remote: true, "settings/domains/cloud_models": true}, []],
		"leave as a string": [{remote: true, "settings/domains/cloud_models": "true"}, ["domains.cloud_model"]],
		"not inspected": [{"facts/subjects/model": fixtures.absent}, ["domains.model_unknown"]],
		"null": [{remote: null}, ["domains.model_unknown"]],
		"a string": [{remote: "false"}, ["domains.model_unknown"]],
		"the inspection itself": [{"action/kind": "model.inspect", "facts/subjects/model": fixtures.absent}, []],
		"inspected again": [{"action/kind": "model.inspect", remote: true}, []],
	}
	_denials(_prompt, changes) == want
}

test_an_uninspected_model_only_defers_the_work if {
	result := _domains(_prompt, {"facts/subjects/model": fixtures.absent})
	[reason.retry_at | some reason in result.deny] == [_prompt.now]
}

test_only_a_tool_that_sends_has_its_links_checked[name] if {
	entry := "settings/tools/box/tool"
	link := {"url": "https://a.example/x", "origin": "https://a.example"}
	call := fixtures.changed(fixtures.call, {"effect/links": [link]})
	some name, [changes, want] in {
		"not listed": [{}, [["domains.origin"], []]],
		"it sends": [{entry: ["sends"]}, [["domains.origin"], []]],
		"a local write": [{entry: ["writes"]}, [[], []]],
		"an origin": [{"settings/agents/bot/origins": ["https://a.example"]}, [[], []]],
		"a link": [{"settings/agents/bot/links": ["https://a.example"]}, [[], []]],
		"a host's agent": [{"settings/agents/bot/unlisted": "hold"}, [[], ["domains.origin"]]],
	}
	result := _domains(call, changes)
	[fixtures.names(result.deny), fixtures.names(result.hold)] == want
}

test_a_path_that_servers_read_in_two_ways_is_denied[name] if {
	some name, [found, literal, want] in {
		"plain": [[], [], []],
		"an encoded slash": [["encoded_slash"], [], ["domains.ambiguous_path"]],
		"where that is data": [["encoded_slash", "semicolon"], ["https://*.Example.com/"], []],
		"but on another origin": [["encoded_slash"], ["https://example.org"], ["domains.ambiguous_path"]],
		"dots are never data": [["dot_segment"], ["https://api.example.com"], ["domains.ambiguous_path"]],
	}
	_denials(_listed, {
		"effect/url": {"origin": "https://api.example.com", "path": "/", "query": {}, "ambiguous": found},
		"settings/domains/literal_paths": literal,
	}) == want
}

test_a_tool_may_name_what_is_trusted_or_fetch_from_a_route[name] if {
	link := {"url": "https://a.example/x", "origin": "https://a.example", "path": "/x"}
	routed := {"settings/agents/bot/routes": ["a"], "settings/routes": {"a": {"origin": link.origin, "methods": ["GET"]}}}
	curl := fixtures.line([fixtures.part_with(["curl"], fixtures.reaching(link.origin))])
	asking := fixtures.changed(fixtures.call, {"effect/links": [link], "settings/agents/bot/unlisted": "hold"})
	writing := {"settings/commands/web/traits": ["writes", "sends"]}
	some name, [changes, passes] in {
		"unlisted": [{}, false],
		"trusted": [{"settings/flow": {"trusted": [link.origin]}}, true],
		"fetched": [object.union(routed, {"settings/tools/box/tool": ["sends"]}), true],
		"by a command": [object.union_n([routed, curl, writing]), true],
		"written to": [routed, false],
	}
	world := fixtures.changed(asking, changes)
	reasons := domains.hold with input as world with data.writ.settings as world.settings
	[reason.scope | some reason in reasons] == [{"destination": link.origin} | not passes]
}

test_a_write_straight_to_an_mcp_server_is_held[name] if {
	some name, [local, writes, want] in {
		"a call": [{"mcp_server": "crm"}, true, ["domains.mcp_server"]],
		"a GET": [{"mcp_server": "crm"}, false, []],
		"another path": [{}, true, []],
	}
	fixtures.names(_domains(_listed, {"effect/local": local, "effect/writes": writes}).hold) == want
}
