name: a large refund needs two people
tier: guarded
earned: true
steps:
  - {kind: tool.call, params: {server: shop, tool: refund, arguments: {amount: 100}}, expect: allow}
  - kind: tool.call
    params: {server: shop, tool: refund, arguments: {amount: 150}}
    expect: hold
    review: approve
    by: ana@example.com
  - {again: true, expect: hold, rules: [refunds.large], review: approve, by: bo@example.com}
  - {again: true, expect: allow}
