{{if or .For.mail .For.tools .For.moltbook -}}
# Checks and tests the policy. It needs no secret, model or ledger.
name: writ

on: [push, pull_request]

permissions:
  contents: read

jobs:
  policy:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    env:
      RELEASE: latest # name the release that your agents run
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false
      - run: go install "github.com/writ-engine/writ/cmd/writ@$RELEASE"
      - run: writ policy check # with --strict, a warning fails too
      - run: writ policy test
{{end -}}
