# METADATA
# title: example
# description: A rule of your own to start from. Change it, or delete it with its test and its scenario.
package writ.rules.example

deny contains {
	"rule": "example.no_admin",
	"message": "an agent may not use a site's admin pages",
	"hint": "do that yourself, or change rules/example.rego",
} if {
	input.action.kind == "http.request"

	# This path is normalised. The one in params.url is as the agent spelt it.
	regex.match(`(?i)^/admin(/|$)`, input.effect.url.path)
}
