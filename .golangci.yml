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
    # Imports point one way. Each rule is a layer, from the top down, and bars all but the folders that it lists
    # from importing that layer. A name such as *top repeats the folders that were given it with &top.
    depguard:
      rules:
        platforms:
          list-mode: lax
          files: ["!${base-path}/cmd/gateway/**"]
          deny:
            - pkg: github.com/gateway/gateway/adapters
            - pkg: github.com/gateway/gateway/internal/cli
          allow: [github.com/gateway/gateway/adapters/internal]
        bridges:
          list-mode: lax
          files: [&top "!${base-path}/{cmd/gateway,internal/cli}/**", "!${base-path}/internal/agents/**"]
          deny: [pkg: github.com/gateway/gateway/internal/agents]
        server:
          list-mode: lax
          files: [*top, "!${base-path}/internal/server/*.go"]
          deny: [pkg: github.com/gateway/gateway/internal/server]
          allow: [github.com/gateway/gateway/internal/server/webhook]
        ops:
          list-mode: lax
          files: [*top, &server "!${base-path}/{internal/server,internal/ops}/**"]
          deny: [pkg: github.com/gateway/gateway/internal/ops]
        admin:
          list-mode: lax
          files: [*top, *server, &admin "!${base-path}/internal/admin/**"]
          deny:
            - pkg: github.com/gateway/gateway/internal/admin
            - pkg: github.com/gateway/gateway/internal/server/webhook
        features:
          list-mode: lax
          files: [*top, *server, *admin, &features "!${base-path}/{skills,steering}/**"]
          deny:
            - pkg: github.com/gateway/gateway/skills
            - pkg: github.com/gateway/gateway/steering
        consent:
          list-mode: lax
          files: [*top, *server, *admin, *features, &consent "!${base-path}/consent/**"]
          deny: [pkg: github.com/gateway/gateway/consent]
          allow: [github.com/gateway/gateway/consent/proof]
        shared:
          list-mode: lax
          files: [*top, *server, *admin, *features, *consent, &shared "!${base-path}/internal/{task,files}/**"]
          deny:
            - pkg: github.com/gateway/gateway/internal/task
            - pkg: github.com/gateway/gateway/internal/files
        mediation:
          list-mode: lax
          files: [*top, *server, *admin, *features, *consent, *shared, "!${base-path}/adapters/**"]
          deny: [pkg: github.com/gateway/gateway/mediation$]
        directory:
          list-mode: lax
          files: [*top, *server, *admin, *features, *consent, *shared, &mediation "!${base-path}/mediation/*.go"]
          deny: [pkg: github.com/gateway/gateway/internal/directory]
        store:
          list-mode: lax
          files: [*top, *server, *admin, *features, *consent, *shared, *mediation, "!${base-path}/internal/directory/**"]
          deny: [pkg: github.com/gateway/gateway/store]
        testkit:
          list-mode: lax
          files: [$all]
          deny: [pkg: github.com/gateway/gateway/internal/testkit]
        # The stable API brings nothing else with it.
        stable:
          list-mode: lax
          files: ["${base-path}/{client,consent/proof}/**"]
          deny: [pkg: github.com/gateway/gateway]
          allow: [github.com/gateway/gateway/internal/backoff]
        # A new package may import nothing until it is named: in a layer, or here as a leaf that any may import.
        name-this-package-in-golangci-yml:
          list-mode: strict
          files:
            - *top
            - *server
            - *admin
            - *features
            - *consent
            - *shared
            - "!${base-path}/{adapters,examples,mediation,store,test,internal/agents,internal/directory}/**"
            - "!${base-path}/{client,executor}/**"
            - "!${base-path}/internal/{awake,backoff,coding,config,digest,fault,ids,keyboard,markdown,mask,rule,shell,textenc}/**"
          allow: [nothing]
  exclusions:
    presets:
      - common-false-positives
      - std-error-handling
    rules:
      # Tests run programs and open files that they made themselves, and may import from any layer.
      - path: '_test\.go|internal/testkit/'
        linters: [depguard, gosec]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt, goimports]
