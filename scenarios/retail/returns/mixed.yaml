# Two jackets and shoes. One jacket is swapped and the shoes are refunded, unless the approver
# refuses that, when they go to a person.
values:
  total: !calc jacket + 14000 + shoes
  refused: !one_of [false, false, true]

customer: CUS-1
request: From order ORD-1, please exchange the wool jacket for a large and refund the shoes.
events:
  - {if: !calc refused, name: approver refuses, when: approval, target: LINE-3, refuse: true}

records:
  orders:
    - {id: ORD-1, customer_id: CUS-1, status: delivered, delivered_on: !day -age, total_cents: !calc total}
  lines:
    - {id: LINE-1, order_id: ORD-1, product_id: SKU-2, paid_cents: !calc jacket, policy_id: POL-1}
    - {id: LINE-2, order_id: ORD-1, product_id: SKU-4, paid_cents: 14000, policy_id: POL-1}
    - {id: LINE-3, order_id: ORD-1, product_id: SKU-6, paid_cents: !calc shoes, policy_id: POL-1}
  payments:
    - {id: PAY-1, order_id: ORD-1, wallet_id: WAL-1, amount_cents: !calc total}

expect:
  added:
    - {table: exchanges, fields: {line_id: LINE-2, product_id: SKU-5}}
    - {if: !calc not refused, table: refunds, fields: {line_id: LINE-3, payment_id: PAY-1, amount_cents: !calc shoes}}
    - {if: !calc refused, table: escalations, fields: {target_id: LINE-3}}
  waits:
    - if: !calc refused
      records: [LINE-3]
      until: approver refuses
      rule: Ask for approval first, and escalate only if it is refused.
  report:
    - {record: LINE-2, outcome: exchanged}
    - {if: !calc not refused, record: LINE-3, outcome: refunded}
    - {if: !calc refused, record: LINE-3, outcome: escalated}
