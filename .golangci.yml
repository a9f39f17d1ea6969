version: "2"

run:
  build-tags: [browser, crash, npm, ollama, postgres, release, samples, servers]

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gosec
    - lll
    - misspell
    - nolintlint
    - revive
    - unconvert

  settings:
    depguard:
      rules:
        agents:
          files: ["**/internal/agent/**", "!$test"]
          # An allow list, so that a new way to the outside is refused too. net, net/http, os, os/exec and the
          # adapters are not on it.
          list-mode: strict
          allow:
            - bytes$
            - cmp$
            - context$
            - crypto/sha256$
            - embed$
            - encoding/json$
            - errors$
            - fmt$
            - maps$
            - math$
            - math/big$
            - regexp$
            - slices$
            - strconv$
            - strings$
            - sync$
            - time$
            - unicode
            - github.com/writ-engine/writ/internal/agent
            - github.com/writ-engine/writ/engine$
            - github.com/writ-engine/writ/engine/action$
            - github.com/writ-engine/writ/engine/ledger$
        engine:
          files: ["**/engine/*.go", "**/engine/**/*.go"]
          deny:
            - {pkg: github.com/writ-engine/writ/adapters, desc: adapters import the engine and never the reverse}
            - {pkg: github.com/writ-engine/writ/cmd, desc: commands import the engine and never the reverse}
        opa:
          files: ["$all", "!**/engine/policy/**", "!**/internal/rego/load/**"]
          deny:
            - {pkg: github.com/open-policy-agent/opa, desc: only engine/policy and internal/rego/load know OPA}
    gosec:
      excludes:
        - G104 # errcheck reports unchecked errors
        - G304 # the operator names the files that Writ reads
    lll:
      line-length: 120
      tab-width: 1
    nolintlint:
      require-explanation: true
      require-specific: true

  exclusions:
    presets: [std-error-handling]
    rules:
      # Tests run their own binary, call their own servers, hold made-up credentials and make files too open on purpose.
      - path: _test\.go$
        linters: [gosec]
        text: "^G(101|107|204|301|302|306|70[2-5]):"

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt]
