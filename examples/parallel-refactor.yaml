# yaml-language-server: $schema=../schemas/plan.schema.json
# The three middle steps have separate scopes, so they run at once.
# Change the paths and commands to your own, then: belay run --plan parallel-refactor.yaml
goal: Replace console.log with one structured logger
checks:
  - npm test
done:
  - Nothing under src calls console.log
steps:
  - id: logger
    goal: Add pino, and a logger module that wraps it
    scope: [src/log, package.json, package-lock.json] # package.json is a protected file, so its exact path is listed
    checks: [npm test -- src/log]
    network: true # to add the dependency

  - &move
    id: api
    goal: Log through src/log in the API
    scope: [src/api]
    needs: [logger]
    checks: [npm test]
    done: [Only logging changes]
    tests: never # a refactor leaves the tests as they are

  - <<: *move
    id: jobs
    goal: Log through src/log in the background jobs
    scope: [src/jobs]

  - <<: *move
    id: cli
    goal: Log through src/log in the command line
    scope: [src/cli]

  - id: lint
    goal: Turn on the no-console rule
    needs: [api, jobs, cli]
    scope: [eslint.config.js]
    checks: [npx eslint src]
