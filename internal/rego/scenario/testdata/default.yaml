name: who may write
contacts: [guest@example.org]
steps:
  - {mail: {from: owner, forged: true}, expect: deny, rules: [mail.unauthenticated]}
  - {mail: {from: other@example.net}, expect: deny, rules: [contacts.unknown_sender]}
  - {mail: {from: guest@example.org}, expect: deny, rules: [mail.not_invited]}
  - {mail: {to: [guest@example.org], subject: "Grüße\nFrom: a@b.example", thread: a}, expect: allow}
  - {mail: {from: guest@example.org, thread: a}, expect: allow}
  - {mail: {text: mute, thread: a}, expect: allow}
  - {mail: {from: guest@example.org, thread: a}, expect: deny, rules: [mail.muted]}
---
name: which replies go out
tier: auto
earned: true
steps:
  - {mail: {}, expect: allow}
  - {reply: {to: [owner, other@example.net]}, expect: deny, rules: [mail.recipients]}
  - {reply: {text: "The password: hunter2"}, tier: guarded, expect: deny, rules: [patterns.keyword]}
  - {reply: {text: "The password: hunter2"}, expect: allow, rules: [patterns.keyword]}
  - {mail: {thread: a}, expect: allow}
  - {reply: {judge: refuse}, expect: deny, rules: [mail.judge_refused]}
---
name: a tier is earned
tier: guarded
settings: {agents: {default: {origins: ["https://example.com"]}}}
steps:
  - &post {kind: http.request, params: {method: POST, url: "https://example.com/$n"}, expect: hold}
  - {<<: *post, repeat: 10, every: 1h, review: approve, params: {method: POST, url: "https://example.com/a/$n"}}
  - {<<: *post, acts_at: approve}
  - {after: 3h, again: true, expect: allow, acts_at: guarded}
---
name: an approval is spent once, and expires
settings: {tools: {files: {read: [private]}}}
steps:
  - {kind: tool.call, params: {server: files, tool: read, arguments: {since: 2030-01-01}}, expect: allow}
  - {kind: tool.call, params: {server: files, tool: write}, expect: hold, review: approve}
  - {again: true, expect: allow}
  - {again: true, expect: hold}
  - review: approve
  - {after: 1d1h, again: true, expect: hold, review: reject}
  - {again: true, expect: deny, rules: [autonomy.rejected]}
---
name: an established account
tier: guarded
earned: true
steps:
  - {post: {}, expect: allow}
  - {after: 29m, post: {}, expect: deny, rules: [limits.posts_apart]}
  - {after: 1m, again: true, expect: allow}
  - {comment: {post: p1, to: Crab}, repeat: 4, every: 20s, expect: allow}
  - {after: 1h, comment: {post: p1, to: Crab}, expect: deny, rules: [limits.comments_per_counterpart]}
  - {comment: {}, repeat: 4, every: 20s, expect: allow}
  - {upvote: {}, expect: allow}
  - {upvote: {to: me}, expect: deny, rules: [moltbook.self]}
---
name: a new account
account_age: 1h
tier: guarded
earned: true
steps:
  - {comment: {}, expect: allow}
  - {after: 30s, comment: {}, expect: deny, rules: [limits.new_comments_apart]}
---
name: a kind of one's own
settings: {agents: {default: {kinds: [sms.send]}}}
kinds: {sms.send: {writes: true, origins: ["https://SMS.example/"], recipients: [to]}}
steps:
  - {kind: sms.send, params: {to: ["+15550100"]}, expect: deny, rules: [domains.origin, contacts.unknown_recipient]}
  - {kind: sms.sned, expect: deny, rules: [engine.unknown_kind]}
---
---
name: a task needs no grant, and a watched rule only warns
tier: guarded
earned: true
settings:
  agents: {default: {kinds: [tool.call], enforcement: {flow.send: watch}}}
  tools: {crm: {query: [private], post: [writes, sends]}}
steps:
  - {kind: task.start, params: {text: Triage this.}, expect: allow}
  - {kind: tool.call, params: {server: crm, tool: unlisted, arguments: {}}, expect: allow}
  - {kind: tool.call, params: {server: crm, tool: post, arguments: {}}, expect: allow, rules: [flow.send]}
  - {kind: task.end, params: {status: done, text: Triaged.}, expect: allow}
