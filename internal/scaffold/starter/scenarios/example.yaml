{{if or .For.mail .For.tools -}}
# yaml-language-server: $schema=../policies/base/schemas/scenario/schema.json
# `writ policy test` plays these through the real engine with your settings. Nothing is sent.
{{if .For.mail -}}
name: the sixth mail in an hour is refused
steps:
  - {mail: {from: owner}, repeat: 5, every: 1m, expect: allow}
  - {mail: {from: owner}, expect: deny, rules: [limits.mail_per_sender]}
  - {after: 1h, mail: {from: owner}, expect: allow}
{{end}}{{if and .For.mail .For.tools}}---
{{end}}{{if .For.tools -}}
name: admin pages are out of bounds
steps:
  - kind: http.request
    params: {method: GET, url: "https://example.com/%61dmin"}
    expect: deny
    rules: [example.no_admin]
{{end}}{{end -}}
