# yaml-language-server: $schema=policies/base/schemas/config/schema.json
# What to connect to. What is allowed is in policies/settings/data.yaml.
# Paths are relative to this file. Secrets never go in it. After a change, `writ doctor` says what is left to fix.

bundle: policies
# bundle_key: bundle.pub.pem # then the bundle is an archive or a URL, and signed
ledger: state/writ.db # or postgres://USER@HOST/DATABASE, with ledger_password_file

# The tier that each agent asks for: approve, guarded or auto. It gets it once it has earned it.
agents:
{{- if and .For.tools .Chosen}}
  default: {autonomy: guarded}
  scout: # an agent of your own: `writ run scout`, or with --task "TEXT"
    autonomy: guarded
    instructions: agents/scout.md
    tools: [http] # and those of your servers, as SERVER__TOOL
    task: What is new in the latest release of open-policy-agent/opa?
    # schedule: "0 9 * * 1"
{{- end}}
{{- if .For.mail}}
  mail: {autonomy: guarded}
{{- end}}
{{- if .For.moltbook}}
  {{if .Chosen}}moltbook: {autonomy: approve}{{else}}# moltbook: {autonomy: guarded}{{end}}
{{- end}}
{{- if .For.coding}}
  claude-code: {autonomy: guarded} # these four are for `writ exec` and `writ hook`
  codex: {autonomy: guarded}
  gemini: {autonomy: guarded}
  openclaw: {autonomy: guarded}
{{- end}}
{{if or .For.mail .For.moltbook (and .For.tools .Chosen)}}
# Ollama, or an OpenAI-compatible server whose URL ends in /v1.
model: {url: "http://127.0.0.1:11434", name: "qwen2.5:7b"}
{{end}}{{if .For.mail}}
mail:
  address: {{.Address}}
  owner: {{.Owner}} # or a list of the owner's addresses
  receiver: {{.Receiver}} # whose Authentication-Results to believe: gmail, microsoft, fastmail, own or none
  inbox: {{.Inbox}} # a Maildir, or imaps://USER@HOST
  outbox: {{.Outbox}} # a Maildir, or smtps://USER@HOST, or smtp://USER@HOST:587 for STARTTLS
  {{.SignIn}}
  contacts: [] # address books, such as [contacts.csv, contacts.vcf]
  # owner_name: Ana Silva
  # signature: Ana's assistant, a program
  # language: English # else that of each message
  # tone: brief and friendly

# calendar: {sources: [work.ics], timezone: Europe/Berlin}
# search: {url: "http://127.0.0.1:8888"} # SearXNG
# prompts: {drafter: prompts/drafter.txt, judge: prompts/judge.txt} # `writ prompt` prints those built in
{{end}}{{if .For.moltbook}}
# `writ moltbook register` makes the account, and saves its key in secrets/moltbook.json.
moltbook:
  url: "https://www.moltbook.com/api/v1"
  persona: moltbook/persona.txt # `writ prompt contemplative` prints another
  topics: moltbook/topics.txt
  # submolts: moltbook/submolts.txt # `writ prompt` prints these two as they are built in
  # templates: moltbook/templates.txt
{{end}}
# A webhook that tells you what needs you, with a link and without the content. Its URL is a secret, and its origin
# goes under agents.operator in the settings.
# notices:
#   format: ntfy # or slack
#   url_file: secrets/notices-url # holds https://ntfy.sh/TOPIC; the file must have mode 0600
#   token_file: secrets/notices-token # only for a protected ntfy topic
{{if or .For.tools .For.coding}}
# The servers behind `writ mcp`. `writ mcp tools` prints their tools as a block for the settings.
# mcp:
#   servers:
#     - {name: files, command: mcp-server-filesystem, args: [notes]}
#     - name: tracker # its origin goes under the agent in the settings
#       url: "https://mcp.example.com/mcp"
#       headers: [{name: Authorization, secret_file: secrets/tracker-token}]

# A credential is attached to requests for its origin, and to nothing else.
{{- if .For.coding}} In the sandbox, sandbox_env has a placeholder.{{end}}
{{- if .Credentials}}
# `writ exec` needs each secret_env set. So do hooks, unless it has sandbox_env. Or use a secret_file of mode 0600.
credentials:
{{- range .Credentials}}
  - {origin: "{{.Origin}}", {{.Scheme}}secret_env: {{.Variable}}{{with .Inside}}, sandbox_env: {{.}}{{end}}}
{{- end}}
{{- else}}
# credentials:
{{- if .For.coding}}
#   - {origin: "https://api.anthropic.com", header: x-api-key, secret_env: ANTHROPIC_API_KEY, sandbox_env: ANTHROPIC_API_KEY}
{{- end}}
#   - {origin: "https://api.example.com", secret_env: EXAMPLE_TOKEN}
{{- end}}
{{end -}}
