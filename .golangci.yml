version: "2"

run:
  timeout: 20m

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - gocritic
    - makezero
    - nilnesserr
    - nolintlint
    - reassign
    - unconvert
    - usestdlibvars
    - wastedassign
  exclusions:
    presets: [std-error-handling] # Close, Flush, Remove and printing
  settings:
    gocritic:
      disable-all: true
      enabled-checks: [initClause] # An if statement does not hide a call before its condition.
    nolintlint:
      require-explanation: true
      require-specific: true
    staticcheck:
      # Left out: rewrites that are a matter of taste, and rules on comments.
      checks: [all, -QF1001, -QF1008, -ST1000, -ST1003, -ST1016, -ST1020, -ST1021, -ST1022]
    depguard:
      # Imports point down the table in docs/architecture.md.
      rules:
        processes:
          files: ["$all", "!$test", "!**/internal/proc/**"]
          deny:
            - {pkg: os/exec, desc: start processes through internal/proc}
        no-journal:
          files: ["**/internal/{attempt,cleanroom}/**", "!$test"]
          deny:
            - {pkg: belay/internal/runstore, desc: an attempt is a function of its request}
            - {pkg: belay/internal/journal, desc: an attempt is a function of its request}
        below-cli:
          files: ["**/internal/**", "!$test", "!**/internal/cli/**"]
          deny:
            - {pkg: belay/internal/cli, desc: imports point down}
        below-front-ends:
          files: ["**/internal/**", "!$test", "!**/internal/{cli,mcp,tui,demo}/**"]
          deny:
            - {pkg: belay/internal/mcp, desc: imports point down}
            - {pkg: belay/internal/tui, desc: imports point down}
            - {pkg: belay/internal/demo, desc: imports point down}
        below-view:
          files: ["**/internal/**", "!$test", "!**/internal/{cli,mcp,tui,demo,view}/**"]
          deny:
            - {pkg: belay/internal/view, desc: imports point down}
        below-engine:
          files: ["**/internal/**", "!$test", "!**/internal/{cli,mcp,tui,demo,view,engine}/**"]
          deny:
            - {pkg: belay/internal/engine, desc: imports point down}
        below-verbs:
          files: ["**/internal/**", "!$test", "!**/internal/{cli,mcp,tui,demo,view,engine,scripthost,doctor,cleanup,pullrequest}/**"]
          deny:
            - {pkg: belay/internal/scripthost, desc: imports point down}
            - {pkg: belay/internal/doctor, desc: imports point down}
            - {pkg: belay/internal/cleanup, desc: imports point down}
            - {pkg: belay/internal/pullrequest, desc: imports point down}
        below-driver:
          files: ["**/internal/**", "!$test", "!**/internal/{cli,mcp,tui,demo,view,engine,scripthost,doctor,cleanup,pullrequest,driver,audit,inspect}/**"]
          deny:
            - {pkg: belay/internal/driver, desc: imports point down}
            - {pkg: belay/internal/audit, desc: imports point down}
            - {pkg: belay/internal/inspect, desc: imports point down}
        below-proposal:
          files: ["**/internal/**", "!$test", "!**/internal/{cli,mcp,tui,demo,view,engine,scripthost,doctor,cleanup,pullrequest,driver,audit,inspect,proposal,remote,attempt,landing}/**"]
          deny:
            - {pkg: belay/internal/proposal, desc: imports point down}
            - {pkg: belay/internal/remote, desc: imports point down}
            - {pkg: belay/internal/attempt, desc: imports point down}
            - {pkg: belay/internal/landing, desc: imports point down}
        below-stores:
          files: ["**/internal/**", "!$test", "!**/internal/{cli,mcp,tui,demo,view,engine,scripthost,doctor,cleanup,pullrequest,driver,audit,inspect,proposal,remote,attempt,landing,runstore,receipt,cleanroom,backends,commitinfo,consent}/**"]
          deny:
            - {pkg: belay/internal/runstore, desc: imports point down}
            - {pkg: belay/internal/receipt, desc: imports point down}
            - {pkg: belay/internal/cleanroom, desc: imports point down}
            - {pkg: belay/internal/backends, desc: imports point down}
            - {pkg: belay/internal/commitinfo, desc: imports point down}
            - {pkg: belay/internal/consent, desc: imports point down}
        below-run:
          files: ["**/internal/**", "!$test", "!**/internal/{cli,mcp,tui,demo,view,engine,scripthost,doctor,cleanup,pullrequest,driver,audit,inspect,proposal,remote,attempt,landing,runstore,receipt,cleanroom,backends,commitinfo,consent,workflow,run,prompt}/**"]
          deny:
            - {pkg: belay/internal/workflow, desc: imports point down}
            - {pkg: belay/internal/run$, desc: imports point down}
            - {pkg: belay/internal/prompt, desc: imports point down}
