# The links of a reply. Adapters say which the owner wrote on the thread, and which a search found in this run.
package writ.rules.domains

import data.writ.lib

# METADATA
# title: domains.cited_link
# description: |
#   Holds a mail reply that links to a search result of its run, or to its site, unless the origin is in
#   `agents.NAME.links`.
hold contains {
	"rule": "domains.cited_link",
	"message": sprintf("the reply links to %q, which a web search found", [substring(link.url, 0, 100)]),
	"hint": sprintf("approve it, or add its origin to agents.%s.links in settings/data.yaml", [input.agent.name]),
	"scope": null,
} if {
	input.action.kind == "mail.send"
	some link in input.effect.links
	link.url in _cited
	not link.url in _owners_links
	not lib.origin_in(link.origin, _links)
}

# Only the very link passes: another path or query on its site could carry text out.
_may_link(link) if link.url in _owners_links

_may_link(link) if link.url in _cited

_owners_links contains form if {
	input.action.kind == "mail.send"
	some name, urls in input.facts.subjects.thread
	startswith(name, "owner_links:")
	some url in urls
	some form in {url, trim_suffix(url, "/")}
}

# A reply may also name just the site, which reads as a link with https.
_cited contains form if {
	input.action.kind == "mail.send"
	some name, urls in input.facts.run
	startswith(name, "found:")
	some url in urls
	site := regex.replace(url, `^https?://([^/?#]*).*`, "https://$1")
	some form in {url, trim_right(url, "/.,;:!?)]}'*_"), site, replace(site, "://www.", "://")}
}
