package writ.rules.domains_mail_test

import data.writ.fixtures
import data.writ.rules.domains

_replying := fixtures.changed(fixtures.drafting, {
	"action/kind": "mail.send",
	"facts/subjects/thread/owner_links:m1": ["https://meet.example/a?pwd=1"],
	"facts/run/found:1": ["http://www.cafe.example/hours"],
})

_said(url, changes) := [fixtures.names(result.deny), fixtures.names(result.hold)] if {
	link := {"url": url, "origin": regex.find_n(`^\w+://[^/]+`, url, 1)[0]}
	world := fixtures.changed(_replying, object.union({"effect/links": [link]}, changes))
	result := domains with input as world with data.writ.settings as world.settings
}

test_whose_link_a_reply_may_hold[name] if {
	denied := [["domains.link"], []]
	held := [[], ["domains.cited_link"]]
	some name, [url, changes, want] in {
		"the owner's": ["https://meet.example/a?pwd=1", {}, [[], []]],
		"the owner's, with more": ["https://meet.example/a?pwd=1&x=2", {}, denied],
		"the owner's, on another thread": ["https://meet.example/a?pwd=1", {"facts/subjects/thread": {}}, denied],
		"the owner's, in no reply": ["https://meet.example/a?pwd=1", {"action/kind": "note.post"}, denied],
		"a result": ["http://www.cafe.example/hours", {}, held],
		"a result's site": ["https://cafe.example", {}, held],
		"a result, with more": ["http://www.cafe.example/hours?x=2", {}, denied],
		"a result of another run": ["http://www.cafe.example/hours", {"facts/run/found:1": fixtures.absent}, denied],
		"a listed result": ["https://cafe.example", {"settings/agents/bot/links": ["https://cafe.example"]}, [[], []]],
	}
	_said(url, changes) == want
}
