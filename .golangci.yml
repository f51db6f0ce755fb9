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
    nolintlint:
      require-explanation: true
      require-specific: true
    staticcheck:
      # Left out: rewrites that are a matter of taste, and rules on comments.
      checks: [all, -QF1001, -QF1008, -ST1000, -ST1003, -ST1016, -ST1020, -ST1021, -ST1022]
    depguard:
      # Imports point one way:
      # cmd > cli > {mcp, tui, demo} > view > engine > {proposal, receipt, cleanroom} > {workflow, run, prompt} > the rest.
      rules:
        processes:
          files: ["$all", "!$test", "!**/internal/proc/**"]
          deny:
            - {pkg: os/exec, desc: start processes through internal/proc}
        below-cli:
          files: ["**/internal/**", "!$test", "!**/internal/cli/**"]
          deny:
            - {pkg: belay/internal/cli, desc: imports point down}
        below-mcp:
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
        below-receipt:
          files: ["**/internal/**", "!$test", "!**/internal/{cli,mcp,tui,demo,view,engine,proposal,receipt}/**"]
          deny:
            - {pkg: belay/internal/proposal, desc: imports point down}
            - {pkg: belay/internal/receipt, desc: imports point down}
        below-workflow:
          files: ["**/internal/**", "!$test", "!**/internal/{cli,mcp,tui,demo,view,engine,proposal,receipt,cleanroom,workflow,run,prompt}/**"]
          deny:
            - {pkg: belay/internal/workflow, desc: imports point down}
            - {pkg: belay/internal/run, desc: imports point down}
            - {pkg: belay/internal/prompt, desc: imports point down}
