version: "2"
run:
  timeout: 30m
  build-tags: [agents, browser, clients, install, interop, realmodel, schedulers, servers, temporal, toolchains]
linters:
  default: standard
  enable:
    - bodyclose
    - errorlint
    - gochecknoinits
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
  settings:
    revive:
      rules:
        - name: exported
        - name: package-comments
        - name: unused-parameter
        - name: indent-error-flow
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
