schema_version: 1
workflow: {id: shop, repository: shop, version: 1, status: APPROVED, goal: Take orders}
settings: {max_review_attempts: 3, command_timeout_seconds: 90}
reviewer: {timeout_seconds: 600}
completion_target:
  requirements:
    - {id: WORKS, description: An order can be placed, severity: blocking}
phases:
  - id: 01-cart
    name: Cart
    objective: Keep a cart
    artifacts: [docs/cart.md]
    review_paths: ["src/cart/**/*"]
    required_commands:
      - make lint
      - {command: make test, timeout_seconds: 300}
    acceptance_criteria:
      - {id: C-1, description: Totals add up, severity: blocking}
      - {id: C-2, description: Names are short, severity: advisory}
    blocking_criteria: [A price is lost]
  - id: final
    name: Pay
    objective: Charge the card
    depends_on: []
    review_paths: [src/pay]
    required_commands: []
    requires_human_approval: true
    required_integrations: [payments]
    expected_evidence: [a log]
