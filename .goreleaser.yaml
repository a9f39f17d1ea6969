# `make snapshot` builds all of this into dist/. Nothing is published.
version: 2
project_name: writ

before:
  hooks:
    # With the build's flags, it shares the build's compiled packages.
    - >-
      env CGO_ENABLED=0 SOURCE_DATE_EPOCH={{ .CommitTimestamp }}
      go test -trimpath -count=1 -run TestEachCommandHasAManualPage ./cmd/writ -package-files ../../build
    - gzip -9nr build/man

builds:
  - main: ./cmd/writ
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    # Go's own stamp is missing in a linked worktree, and would not match a snapshot's version.
    ldflags:
      - -s -w -X main.version=v{{ .Version }} -X main.commit={{ .FullCommit }} -X main.tree={{ .GitTreeState }}
    mod_timestamp: "{{ .CommitTimestamp }}"
    targets:
      - linux_amd64
      - linux_arm64
      - darwin_arm64
      - windows_amd64

archives:
  - formats: [tar.gz]
    format_overrides:
      - {goos: windows, formats: [zip]}
    wrap_in_directory: true
    files:
      - LICENSE
      - "*.md"
      - docs/*.md
      - docs/openapi.yaml
      - docs/examples
      - docs/images
      - docs/reference
      - {src: build/man, dst: man}
      - {src: build/completions, dst: completions}

nfpms:
  - formats: [deb]
    maintainer: The Writ project
    description: |-
      Governs AI agents with policy as code
      An agent can only propose. A Rego policy allows each proposal, denies it or
      holds it for a person, and every decision is recorded.
    license: Apache-2.0
    section: admin
    mtime: "{{ .CommitDate }}"
    dependencies: [bubblewrap, ca-certificates]
    contents:
      - {src: build/man/*, dst: /usr/share/man/man1/}
      - {src: build/completions/writ.bash, dst: /usr/share/bash-completion/completions/writ}
      - {src: build/completions/writ.zsh, dst: /usr/share/zsh/vendor-completions/_writ}
      - {src: build/completions/writ.fish, dst: /usr/share/fish/vendor_completions.d/writ.fish}
      - {src: LICENSE, dst: /usr/share/doc/writ/copyright}
      - {src: ./*.md, dst: /usr/share/doc/writ/}
      - {src: docs/*.md, dst: /usr/share/doc/writ/docs/}
      - {src: docs/openapi.yaml, dst: /usr/share/doc/writ/docs/}
      - {src: docs/examples, dst: /usr/share/doc/writ/docs/examples, type: tree}
      - {src: docs/images, dst: /usr/share/doc/writ/docs/images, type: tree}
      - {src: docs/reference, dst: /usr/share/doc/writ/docs/reference, type: tree}

# A later commit has a higher version, so apt takes it for an upgrade.
snapshot:
  version_template: "{{ incpatch .Version }}-dev.{{ .CommitTimestamp }}"

checksum:
  name_template: checksums.txt

release:
  disable: true
