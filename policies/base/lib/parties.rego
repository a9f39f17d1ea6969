package writ.lib

# METADATA
# description: The party is among normalised addresses, names and @domains.
# scope: document
party_in(party, entries) if party in entries

# A name may be listed with an @ before it.
party_in(party, entries) if {
	not contains(party, "@")
	concat("", ["@", party]) in entries
}

party_in(party, entries) if regex.replace(party, `^.*@`, "@") in entries

# METADATA
# description: An entry from the settings, as the mail adapter normalises parties. Gmail ignores dots and tags.
normal_party(entry) := concat("@", [replace(found[1], ".", ""), found[2]]) if {
	[found] := regex.find_all_string_submatch_n(`^\*?([^+@]*)[^@]*@(gmail\.com|googlemail\.com)\.?$`, lower(entry), 1)
} else := trim_suffix(trim_prefix(lower(entry), "*"), ".")
