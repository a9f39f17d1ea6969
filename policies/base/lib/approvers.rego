package writ.lib

# METADATA
# description: A reason's `approvers`, with the count filled in, and the agent's owner if that person is excluded.
approvers(wanted) := object.union_n([
	{"count": 1},
	wanted,
	{"owner": lower(agent.owner) | wanted.exclude_owner},
])

# METADATA
# description: Enough of the people that `approvers` asks for have approved.
has_quorum(wanted) if {
	is_number(wanted.count)
	count({name | some name in input.approval.by; _may_approve(name, wanted)}) >= max([1, wanted.count])
}

_may_approve(name, wanted) if {
	object.filter(wanted, ["owner"]) != {"owner": name}
	some listed, person in data.writ.settings.people
	lower(listed) == name
	roles := object.get(person, "roles", [])
	not "viewer" in roles
	object.get(wanted, "role", "") in array.concat(roles, [""])
}
