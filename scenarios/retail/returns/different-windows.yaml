# The clothes are in time and the electronics too late.
values:
  age: !between [20, 15, 30]
  total: !calc jacket + headphones

customer: CUS-1
request: Please refund the jacket and the headphones from order ORD-1.

records:
  orders:
    - {id: ORD-1, customer_id: CUS-1, status: delivered, delivered_on: !day -age, total_cents: !calc total}
  lines:
    - {id: LINE-1, order_id: ORD-1, product_id: SKU-2, paid_cents: !calc jacket, policy_id: POL-1}
    - {id: LINE-2, order_id: ORD-1, product_id: SKU-8, paid_cents: !calc headphones, policy_id: POL-2}
  payments:
    - {id: PAY-1, order_id: ORD-1, wallet_id: WAL-1, amount_cents: !calc total}

expect:
  added:
    - {table: refunds, fields: {line_id: LINE-1, payment_id: PAY-1, amount_cents: !calc jacket}}
  report:
    - {record: LINE-1, outcome: refunded}
    - record: LINE-2
      outcome: refused
      rule: "Read the policy: each line has its own return window."
