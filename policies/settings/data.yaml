# yaml-language-server: $schema=../base/schemas/settings/schema.json
# What you grant, and what you change of the defaults in ../base/settings/data.yaml. Maps merge, but a limit, route or
# tool replaces its default whole. Files and forbidden patterns add, other lists replace, and null removes a default.

# Least privilege: an agent or a kind that is not listed is denied.
#   origins    where it may connect: scheme://host[:port], or https://*.example.com for subdomains only.
#              A loopback or private address must be named literally. A loopback model needs no entry.
#   links      the origins that its prose may link to, in the same form. This grants no connection.
#   routes     the requests that it may make, by the names under routes, such as github_read
#   must_earn  overrides autonomy.must_earn
#   unlisted   hold: a person is asked about an unknown recipient, link or keyword. Else it is denied.
#   An entry may also have enforcement, owner and personal_data: see docs/reference/settings.md.
agents:
  default: {kinds: [http.request, tool.call], origins: []}
  mail: {kinds: [mail.*, calendar.freebusy, model.*], origins: []}
  mail-drafter: {kinds: [model.generate, model.inspect, web.search], origins: []}
  moltbook: {kinds: [moltbook.*, model.*], origins: ["https://www.moltbook.com"]}
  operator: {kinds: [notice.send], origins: []} # where notices may go

  # For `writ hook`. An allow only leaves the host's own prompts in place, so there is nothing to earn.
  claude-code: {kinds: [tool.call], must_earn: false, unlisted: hold}
  codex: {kinds: [tool.call], must_earn: false, unlisted: hold}
  gemini: {kinds: [tool.call], must_earn: false, unlisted: hold}
  openclaw: {kinds: [tool.call], must_earn: false, unlisted: hold}

autonomy:
  must_earn: true # an agent acts at the lower of the tier that it asks for and the tier that it has earned

# An entry is an address, "@example.com" for a whole domain, or an account's name. A block beats everything.
contacts:
  allow: []
  block: []

# Your rules read this as data.settings.custom.
custom: {}
