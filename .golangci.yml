version: "2"

run:
  tests: true
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - gocritic
    - gosec
    - intrange
    - misspell
    - modernize
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    # Imports point down the list in docs/architecture.md. Each rule names all
    # that a layer may import from this module; other modules are not limited.
    depguard:
      rules:
        leaves:
          list-mode: lax
          files:
            - "**/mediation/card/*.go"
            - "**/client/*.go"
            - "**/executor/*.go"
            - "**/consent/proof/*.go"
            - "**/internal/awake/*.go"
            - "**/internal/backoff/*.go"
            - "**/internal/config/*.go"
            - "**/internal/digest/*.go"
            - "**/internal/fault/*.go"
            - "**/internal/ids/*.go"
            - "**/internal/rule/*.go"
            - "**/internal/shell/*.go"
            - "**/internal/mask/*.go"
            - "**/internal/emulator/**"
            - "!$test"
          allow:
            - github.com/gateway/gateway/internal/awake
            - github.com/gateway/gateway/internal/backoff
            - github.com/gateway/gateway/internal/digest
            - github.com/gateway/gateway/internal/testkit/emulator
            - github.com/gateway/gateway/internal/rule
            - github.com/gateway/gateway/internal/shell
          deny: &upward
            - pkg: github.com/gateway/gateway
              desc: imports point down the list in docs/architecture.md
        store:
          list-mode: lax
          files: ["**/store/*.go", "!$test"]
          allow:
            - github.com/gateway/gateway/internal/backoff
            - github.com/gateway/gateway/internal/fault
          deny: *upward
        directory:
          list-mode: lax
          files: ["**/internal/directory/*.go", "!$test"]
          allow:
            - github.com/gateway/gateway/store
            - github.com/gateway/gateway/internal/fault
            - github.com/gateway/gateway/internal/ids
          deny: *upward
        mediation:
          list-mode: lax
          files: ["**/mediation/*.go", "!$test"]
          allow:
            - github.com/gateway/gateway/internal/directory
            - github.com/gateway/gateway/store
            - github.com/gateway/gateway/mediation/card
            - github.com/gateway/gateway/internal/backoff
            - github.com/gateway/gateway/internal/fault
            - github.com/gateway/gateway/internal/ids
            - github.com/gateway/gateway/internal/mask
          deny: *upward
        tasks:
          list-mode: lax
          files: ["**/steering/task/*.go", "**/internal/files/*.go", "**/internal/markdown/*.go", "!$test"]
          allow:
            - github.com/gateway/gateway/mediation
            - github.com/gateway/gateway/internal/directory
            - github.com/gateway/gateway/store
            - github.com/gateway/gateway/consent/proof$
            - github.com/gateway/gateway/internal/backoff
            - github.com/gateway/gateway/internal/digest
            - github.com/gateway/gateway/internal/fault
            - github.com/gateway/gateway/internal/ids
            - github.com/gateway/gateway/internal/mask
          deny: *upward
        policy:
          list-mode: lax
          files: ["**/consent/policy/*.go", "!$test"]
          allow:
            - github.com/gateway/gateway/mediation
            - github.com/gateway/gateway/internal/directory
            - github.com/gateway/gateway/store
            - github.com/gateway/gateway/consent/proof$
            - github.com/gateway/gateway/internal/fault
            - github.com/gateway/gateway/internal/ids
            - github.com/gateway/gateway/internal/mask
            - github.com/gateway/gateway/internal/shell
            - github.com/gateway/gateway/internal/task
          deny: *upward
        consent:
          list-mode: lax
          files: ["**/consent/*.go", "**/internal/notice/*.go", "!$test"]
          allow:
            - github.com/gateway/gateway/mediation
            - github.com/gateway/gateway/internal/directory
            - github.com/gateway/gateway/store
            - github.com/gateway/gateway/consent/proof$
            - github.com/gateway/gateway/internal/backoff
            - github.com/gateway/gateway/internal/fault
            - github.com/gateway/gateway/internal/ids
            - github.com/gateway/gateway/internal/mask
            - github.com/gateway/gateway/internal/task
            - github.com/gateway/gateway/internal/files
            - github.com/gateway/gateway/consent/policy
            - github.com/gateway/gateway/internal/rule
          deny: *upward
        extensions:
          list-mode: lax
          files: ["**/consent/clarify/*.go", "**/consent/runs/*.go", "!$test"]
          allow:
            - github.com/gateway/gateway/mediation
            - github.com/gateway/gateway/internal/directory
            - github.com/gateway/gateway/store
            - github.com/gateway/gateway/consent/proof$
            - github.com/gateway/gateway/internal/backoff
            - github.com/gateway/gateway/internal/digest
            - github.com/gateway/gateway/internal/fault
            - github.com/gateway/gateway/internal/ids
            - github.com/gateway/gateway/internal/mask
            - github.com/gateway/gateway/consent$
            - github.com/gateway/gateway/internal/task
            - github.com/gateway/gateway/internal/files
            - github.com/gateway/gateway/executor
          deny: *upward
        steering:
          list-mode: lax
          files: ["**/steering/*.go", "!$test"]
          allow:
            - github.com/gateway/gateway/mediation
            - github.com/gateway/gateway/internal/directory
            - github.com/gateway/gateway/store
            - github.com/gateway/gateway/consent/proof$
            - github.com/gateway/gateway/internal/backoff
            - github.com/gateway/gateway/internal/fault
            - github.com/gateway/gateway/internal/ids
            - github.com/gateway/gateway/internal/mask
            - github.com/gateway/gateway/consent$
            - github.com/gateway/gateway/internal/task
            - github.com/gateway/gateway/internal/files
            - github.com/gateway/gateway/internal/markdown
            - github.com/gateway/gateway/consent/runs
            - github.com/gateway/gateway/consent/policy
          deny: *upward
        skills:
          list-mode: lax
          files: ["**/skills/*.go", "**/internal/skillfile/*.go", "!$test"]
          deny:
            - pkg: github.com/gateway/gateway/skills/setup
              desc: imports point down the list in docs/architecture.md
        below-surfaces:
          list-mode: lax
          files: ["**/skills/*.go", "**/setup/*.go", "**/internal/skillfile/*.go", "**/internal/model/*.go", "!$test"]
          deny:
            - pkg: github.com/gateway/gateway/internal/server/api
              desc: imports point down the list in docs/architecture.md
            - pkg: github.com/gateway/gateway/internal/server/inbox
              desc: imports point down the list in docs/architecture.md
            - pkg: github.com/gateway/gateway/internal/agents
              desc: imports point down the list in docs/architecture.md
        adapters:
          list-mode: lax
          files: ["**/adapters/**", "**/internal/adapterkit/*.go", "!$test"]
          allow:
            - github.com/gateway/gateway/mediation
            - github.com/gateway/gateway/adapters/internal/adapterkit
            - github.com/gateway/gateway/internal/backoff
          deny: *upward
        bridges:
          list-mode: lax
          files: ["**/internal/agents/**", "!$test"]
          allow:
            - github.com/gateway/gateway/client
            - github.com/gateway/gateway/internal/agents
            - github.com/gateway/gateway/internal/backoff
            - github.com/gateway/gateway/internal/config
            - github.com/gateway/gateway/internal/rule
            - github.com/gateway/gateway/internal/digest
            - github.com/gateway/gateway/internal/mask
            - github.com/gateway/gateway/mediation/card
            - github.com/gateway/gateway/internal/shell
          deny: *upward
        surfaces:
          list-mode: lax
          files: ["**/internal/api/*.go", "**/internal/inbox/*.go", "!$test"]
          deny:
            - pkg: github.com/gateway/gateway/internal/server
              desc: imports point down the list in docs/architecture.md
            - pkg: github.com/gateway/gateway/internal/cli
              desc: imports point down the list in docs/architecture.md
        platforms:
          list-mode: lax
          files: ["$all", "!**/adapters/**", "!**/cmd/gateway/**", "!**/internal/emulator/**", "!**/internal/adaptertest/**", "!$test"]
          deny:
            - pkg: github.com/gateway/gateway/adapters
              desc: only cmd/gateway names a platform
            - pkg: github.com/gateway/gateway/internal/testkit/emulator
              desc: emulators are for tests
  exclusions:
    presets:
      - common-false-positives
      - std-error-handling
    rules:
      # Tests run programs and open files that they made themselves.
      - path: '_test\.go|internal/testkit/'
        linters: [gosec]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt, goimports]
