goal: Add subscription billing
done: [A customer pays for their plan and its tax]
steps:
  - id: plans
    goal: Give each plan a monthly price
    scope: [plans.py, test_plans.py]
    checks: [python3 -m unittest -v test_plans]
  - id: payment
    goal: Charge a card in whole cents
    scope: [payment.py, test_payment.py]
    checks: [python3 -m unittest -v test_payment]
    human: true
  - id: tax
    goal: Add 20% tax to a price
    scope: [tax.py, test_tax.py]
    checks: [python3 -m unittest -v test_tax]
  - id: invoice
    goal: Total a customer's plans
    needs: [plans]
    scope: [invoice.py, test_invoice.py]
    checks: [python3 -m unittest -v test_invoice]
