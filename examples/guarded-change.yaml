# yaml-language-server: $schema=../schemas/plan.schema.json
# One bug fix that must come with a test which proves it.
# Change the paths and commands to your own, then: belay run --plan guarded-change.yaml
goal: Fix the token refresh race
steps:
  - id: fix
    goal: Make concurrent requests share one token refresh, and add a test for it
    scope: [internal/auth]
    forbid: [internal/auth/keys]
    checks:
      - go vet ./internal/auth/...
      - run: go test ./internal/auth/...
        timeout: 5m
    done:
      - Two requests that find the token expired cause one refresh
      - A failed refresh reaches every waiting request
    tests: add-only # existing test files are frozen
    prove: true # the new test must fail without the fix
