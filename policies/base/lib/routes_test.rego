package writ.lib_test

import data.writ.fixtures
import data.writ.rules

_routed := fixtures.changed(fixtures.world, {
	"action": {"kind": "http.request", "params": {"method": "GET"}},
	"effect/origins": ["https://a.example"],
	"effect/url": {"origin": "https://a.example", "path": "/v1/a/b", "query": {}, "ambiguous": []},
	"agent/tier": "guarded",
	"facts/run": {"flow:private": {}, "flow:untrusted": {}},
	"settings/autonomy/must_earn": false,
	"settings/agents/bot/routes": ["mine"],
	"settings/routes": {"mine": {"origin": "https://A.example:443", "traits": []}},
})

_objections(changes) := fixtures.names(reasons) if {
	world := fixtures.changed(_routed, changes)
	reasons := _reasons with input as world with data.writ.settings as world.settings
}

_reasons := rules.domains.deny if {
	count(rules.domains.deny) > 0
} else := union({rules.autonomy.hold, rules.flow.hold, rules.harm.hold, rules.patterns.hold})

test_a_route_grants_its_methods_and_paths[name] if {
	off := ["domains.route"]
	some name, [changes, want] in {
		"all": [{}, []],
		"a list": [{"settings/routes/mine": [{"origin": "https://*.example", "methods": ["get"], "traits": []}]}, []],
		"another method": [{"settings/routes/mine/methods": ["POST"]}, off],
		"any segments": [{"settings/routes/mine/paths": ["/v1/**/b"]}, []],
		"one segment": [{"settings/routes/mine/paths": ["/v1/*"]}, off],
		"a dot is a dot": [{"settings/routes/mine/paths": ["/v./**"]}, off],
		"a method in the query": [{"effect/url/query": {"_Method": ["DELETE"]}}, off],
		"a body": [{"effect/writes": true}, off],
		"only defined": [{"settings/agents/bot/routes": []}, ["domains.origin"]],
	}
	_objections(changes) == want
}

test_a_routes_traits_count[name] if {
	some name, [changes, want] in {
		"none given": [{"settings/routes/mine/traits": fixtures.absent}, ["flow.send"]],
		"a listed parameter": [{"settings/routes/mine/query": ["a"], "effect/url/query": {"a": []}}, []],
		"another": [{"settings/routes/mine/query": ["a"], "effect/url/query": {"b": []}}, ["flow.send"]],
		"harm": [{"settings/routes/other": {"origin": "https://a.example", "traits": ["destroys"]}}, ["harm.destroys"]],
		"a POST that reads": [{"action/params/method": "POST", "effect/writes": true, "agent/tier": "approve"}, []],
		"a PUT": [{"action/params/method": "PUT", "effect/writes": true, "agent/tier": "approve"}, ["autonomy.approve"]],
	}
	_objections(changes) == want
}

test_a_prompt_sends_only_if_its_provider_would_reach_out[name] if {
	url := {"url": "https://b.example"}
	some name, [prompt, sends] in {
		"plain": [{"tools": [{"name": "a"}, {"type": "function"}, {"functionDeclarations": []}]}, false],
		"an earlier call": [{"messages": [{"input": url}]}, false],
		"an inline image": [{"messages": [{"url": "data:,"}]}, false],
		"a linked image": [{"input": [url]}, true],
		"a search": [{"tools": [{"type": "web_search"}]}, true],
		"an added function": [{"input": [{"tools": [{"type": "namespace"}]}]}, false],
		"an added server": [{"input": [{"tools": [{"type": "mcp"}]}]}, true],
		"another's search": [{"tools": [{"googleSearch": {}}]}, true],
		"a model that searches": [{"model": "a-search"}, true],
		"a server": [{"mcp_servers": []}, true],
		"no object": [[], true],
	}
	_objections({
		"action/params": {"method": "POST", "body": json.marshal(prompt)},
		"effect/writes": true,
		"effect/texts": [{"path": "/body", "text": "secret", "folded": "secret", "prose": false, "untrusted": false}],
		"settings/routes/mine/traits": ["model"],
		"settings/patterns/words": ["secret" | not sends],
	}) == ["flow.send" | sends]
}

test_an_entry_without_paths_gives_way_only_within_its_route[name] if {
	rest := {"origin": "https://a.example", "traits": ["sends"]}
	named := {"origin": "https://a.example", "paths": ["/v1/**"], "traits": []}
	some name, [changes, want] in {
		"a named path": [{"settings/routes/mine": [rest, named]}, []],
		"another path": [{"settings/routes/mine": [rest, named], "effect/url/path": "/v2"}, ["flow.send"]],
		"another route": [
			{"settings/routes": {"mine": named, "rest": rest}, "settings/agents/bot/routes": ["mine", "rest"]},
			["flow.send"],
		],
	}
	_objections(changes) == want
}
