# yaml-language-server: $schema=../schemas/plan.schema.json
# Expand, move, contract. The destructive step waits for a person.
# Change the paths and commands to your own, then: belay run --plan migration.yaml
goal: Store prices as integer cents instead of floats
checks:
  - python -m pytest
done:
  - No code reads or writes the old price column
steps:
  - id: expand
    goal: Add a price_cents column and fill it from price
    scope: [migrations, tests/migrations]
    checks: [python -m pytest tests/migrations]
    done:
      - The migration applies and reverts
      - Half a cent rounds to the even cent

  - id: move
    goal: Read and write price_cents throughout the shop
    needs: [expand]
    scope: [shop, tests/shop]
    checks: [python -m pytest tests/shop]
    done:
      - The API still gives prices as decimal strings

  - id: contract
    goal: Drop the price column in a new migration
    needs: [move]
    scope: [migrations, tests/migrations]
    checks: [python -m pytest tests/migrations]
    done:
      - Reverting restores price from price_cents
    tests: add-only
    human: true # belay approve --step contract
