version: "2"

run:
  build-tags: [browser, crash, hosts, npm, ollama, postgres, release, samples, sandbox, servers]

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
            - github.com/writ-engine/writ/internal/lazyregexp$
            - github.com/writ-engine/writ/internal/plainjson$
            - github.com/writ-engine/writ/internal/text$
            - github.com/writ-engine/writ/engine$
            - github.com/writ-engine/writ/engine/action$
            - github.com/writ-engine/writ/engine/ledger$
        # The engine knows no adapter, no command and no linter.
        engine:
          files: ["**/engine/*.go", "**/engine/**/*.go", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/writ-engine/writ/, desc: imports point inward; see docs/architecture.md}
          allow:
            - github.com/writ-engine/writ/engine
            - github.com/writ-engine/writ/internal/disk$
            - github.com/writ-engine/writ/internal/personal$
            - github.com/writ-engine/writ/internal/plainjson$
            - github.com/writ-engine/writ/internal/schema$
            - github.com/writ-engine/writ/internal/secret$
            - github.com/writ-engine/writ/internal/spelling$
            - github.com/writ-engine/writ/internal/text$
            - github.com/writ-engine/writ/internal/rego/load$
        # An adapter never queries Rego.
        adapters:
          files: ["**/adapters/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/writ-engine/writ/, desc: imports point inward; see docs/architecture.md}
          allow:
            - github.com/writ-engine/writ/adapters
            - github.com/writ-engine/writ/engine$
            - github.com/writ-engine/writ/engine/action$
            - github.com/writ-engine/writ/engine/ledger$
            - github.com/writ-engine/writ/internal/adapters
            - github.com/writ-engine/writ/internal/oneshot$
            - github.com/writ-engine/writ/internal/disk$
            - github.com/writ-engine/writ/internal/lazyregexp$
            - github.com/writ-engine/writ/internal/plainjson$
            - github.com/writ-engine/writ/internal/schema$
            - github.com/writ-engine/writ/internal/secret$
            - github.com/writ-engine/writ/internal/spelling$
            - github.com/writ-engine/writ/internal/text$
        # The loader, and so the engine, may import these.
        leaves:
          files: ["**/internal/kinds/**", "**/internal/disk/**", "**/internal/lazyregexp/**", "**/internal/personal/**", "**/internal/plainjson/**", "**/internal/schema/**", "**/internal/secret/**", "**/internal/spelling/**", "**/internal/text/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/writ-engine/writ/, desc: imports point inward; see docs/architecture.md}
          allow:
            - github.com/writ-engine/writ/engine/action$
            - github.com/writ-engine/writ/internal/disk$
            - github.com/writ-engine/writ/internal/lazyregexp$
            - github.com/writ-engine/writ/internal/plainjson$
            - github.com/writ-engine/writ/internal/schema$
            - github.com/writ-engine/writ/internal/secret$
            - github.com/writ-engine/writ/internal/spelling$
            - github.com/writ-engine/writ/internal/text$
        # The loader is part of the engine.
        loader:
          files: ["**/internal/rego/load/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/writ-engine/writ/, desc: imports point inward; see docs/architecture.md}
          allow:
            - github.com/writ-engine/writ/engine/action$
            - github.com/writ-engine/writ/internal/kinds$
            - github.com/writ-engine/writ/internal/disk$
            - github.com/writ-engine/writ/internal/lazyregexp$
            - github.com/writ-engine/writ/internal/plainjson$
            - github.com/writ-engine/writ/internal/schema$
            - github.com/writ-engine/writ/internal/secret$
            - github.com/writ-engine/writ/internal/spelling$
            - github.com/writ-engine/writ/internal/text$
            - github.com/writ-engine/writ/policies$
        # Of an adapter, it takes only the type of its section.
        config:
          files: ["**/internal/config/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/writ-engine/writ/, desc: imports point inward; see docs/architecture.md}
          allow:
            - github.com/writ-engine/writ/adapters
            - github.com/writ-engine/writ/engine$
            - github.com/writ-engine/writ/internal/disk$
            - github.com/writ-engine/writ/internal/lazyregexp$
            - github.com/writ-engine/writ/internal/plainjson$
            - github.com/writ-engine/writ/internal/schema$
            - github.com/writ-engine/writ/internal/secret$
            - github.com/writ-engine/writ/internal/spelling$
            - github.com/writ-engine/writ/internal/text$
        # It decides nothing, and knows nothing of Writ.
        sandbox:
          files: ["**/internal/sandbox/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/writ-engine/writ/internal/lazyregexp$
          deny:
            - {pkg: github.com/writ-engine/writ/, desc: imports point inward; see docs/architecture.md}
        app:
          files: ["**/internal/app/**", "!$test"]
          deny:
            - {pkg: github.com/writ-engine/writ/internal/demo, desc: this is built on app}
            - {pkg: github.com/writ-engine/writ/internal/ingress/api, desc: this is built on app}
            - {pkg: github.com/writ-engine/writ/internal/operator/console, desc: this is built on app}
            - {pkg: github.com/writ-engine/writ/internal/operator/doctor, desc: this is built on app}
            - {pkg: github.com/writ-engine/writ/internal/operator/terminal, desc: this is built on app}
            - {pkg: github.com/writ-engine/writ/internal/rego/scenario, desc: this is built on app}
            - {pkg: github.com/writ-engine/writ/internal/scaffold, desc: this is built on app}
            - {pkg: github.com/writ-engine/writ/internal/rego/inspect, desc: only tools for authors run tests and traces}
        testkit:
          files: ["$all", "!**/internal/testkit/**", "!**/internal/demo/**", "!$test"]
          deny:
            - {pkg: github.com/writ-engine/writ/internal/testkit, desc: only tests and demos use scripted servers}
        cobra:
          files: ["$all", "!**/cmd/**"]
          deny:
            - {pkg: github.com/spf13/cobra, desc: only cmd knows flags}
        viper:
          files: ["$all", "!**/internal/config/**"]
          deny:
            - {pkg: github.com/spf13/viper, desc: only internal/config reads writ.yaml}
        opa:
          files: ["$all", "!**/engine/policy/**", "!**/internal/rego/load/**", "!**/internal/rego/inspect/**"]
          deny:
            - {pkg: github.com/open-policy-agent/opa, desc: only engine/policy, load and inspect know OPA}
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
