# METADATA
# title: lib
# description: What several families, and your own rules, have in common.
package writ.lib

# METADATA
# description: |
#   The settings of the agent that proposes. Undefined if it is not listed. A person's own commands, as the agent
#   operator, may sign in, and try whatever some other agent may do. Its own entry is for notices alone.
agent := {
	"kinds": ({"oauth.login"} | {kind | some listed in _others; some kind in listed.kinds}),
	"origins": {origin | some listed in _others; some origin in listed.origins},
	"routes": {route | some listed in _others; some route in listed.routes},
} if {
	operator
	not notice
} else := data.writ.settings.agents[input.agent.name]

_others := [listed | some name, listed in data.writ.settings.agents; name != "operator"]

# METADATA
# description: An unknown recipient, link or keyword of this agent's is a question, and not a denial.
asks if agent.unlisted == "hold"

# METADATA
# description: The action is a notice to the owner.
notice if input.action.kind == "notice.send"

# METADATA
# description: The action is one of a person's own commands.
operator if input.agent.name == "operator"

# METADATA
# description: The action's kind is in a list of kinds and families such as mail.*.
# scope: document
covers(kinds) if input.action.kind in kinds

covers(kinds) if {
	some entry in kinds
	endswith(entry, "*")
	includes(entry, input.action.kind)
}

# METADATA
# description: The entry is that kind, or a family that has it.
# scope: document
includes(entry, kind) if entry == kind

includes(entry, kind) if {
	endswith(entry, "*")
	startswith(kind, trim_suffix(entry, "*"))
}

# METADATA
# description: The time of the decision, in nanoseconds.
now := time.parse_rfc3339_ns(input.now)

# METADATA
# description: A length of time such as "24h", in seconds.
seconds(span) := time.parse_duration_ns(span) / 1000000000

# METADATA
# description: A time in nanoseconds, as retry_at wants it.
timestamp(ns) := time.format([ns, "UTC", "RFC3339Nano"])

# METADATA
# description: The retry_at of a denial that a person can end at any moment.
soon := timestamp(now + time.parse_duration_ns("1m"))

# METADATA
# description: The action is a call to the model server.
model_call if startswith(input.action.kind, "model.")

# METADATA
# description: The origin names this machine.
loopback(origin) if regex.match(`^https?://(localhost|127(\.\d+){3}|\[::1\])(:\d+)?$`, origin)

# METADATA
# description: The action is a prompt that stays on this machine.
local_prompt if {
	local_model_call
	input.facts.subjects.model.inspected.remote == false
}

# METADATA
# description: |
#   The action is a call to the agent's own model: a local one, or one that the settings grant. Like a prompt on a route
#   with the trait model, it is no send.
# scope: document
own_model_call if local_prompt

own_model_call if {
	local_model_call
	data.writ.settings.domains.cloud_models == true
}

own_model_call if {
	model_call
	not local_model_call
	every origin in input.effect.origins {
		model_origin(origin)
	}
}

# METADATA
# description: The agent is granted the origin whole, or a route there with the trait model.
# scope: document
model_origin(origin) if origin_in(origin, {normal_origin(entry) | some entry in agent.origins})

model_origin(origin) if origin_in(origin, {route.origin | some route in own_routes; "model" in route.traits})

# METADATA
# description: The action is a call to a model server on this machine, which may still forward a prompt.
local_model_call if {
	model_call
	every origin in input.effect.origins {
		loopback(origin)
	}
}

# METADATA
# description: The value of a request's header in any letter case, or "" if it has none.
header(name) := concat("", [value |
	some key, value in input.action.params.headers
	lower(key) == lower(name)
])

# METADATA
# description: A person wrote the action, in place of one that was held.
edited if input.approval.edited == true

# METADATA
# description: The party is the owner.
owner(party) if input.parties[party].owner == true

# METADATA
# description: The owner put the party on the thread of this action.
guest(party) if input.facts.subjects.thread[concat("", ["guest:", party])] == true

# METADATA
# description: The run has admitted the message that it last read. To read another one takes the admission away.
admitted if input.facts.run.admitted.digest == input.facts.run.message.digest
