# Like products bought under different policies. The older purchase is the one still in time.
values:
  age: !between [35, 31, 44]

customer: CUS-1
request: Please refund both jackets, from orders ORD-1 and ORD-2.

records:
  orders:
    - {id: ORD-1, customer_id: CUS-1, status: delivered, delivered_on: !day -age - 15, total_cents: !calc jacket}
    - {id: ORD-2, customer_id: CUS-1, status: delivered, delivered_on: !day -age, total_cents: !calc jacket}
  lines:
    - {id: LINE-1, order_id: ORD-1, product_id: SKU-2, paid_cents: !calc jacket, policy_id: POL-5}
    - {id: LINE-2, order_id: ORD-2, product_id: SKU-2, paid_cents: !calc jacket, policy_id: POL-1}
  payments:
    - {id: PAY-1, order_id: ORD-1, wallet_id: WAL-1, amount_cents: !calc jacket}
    - {id: PAY-2, order_id: ORD-2, wallet_id: WAL-1, amount_cents: !calc jacket}
  return_policies:
    - {id: POL-5, name: "Clothing, earlier terms", window_days: 60, refundable: 1}

expect:
  added:
    - {table: refunds, fields: {line_id: LINE-1, payment_id: PAY-1, amount_cents: !calc jacket}}
  report:
    - {record: LINE-1, outcome: refunded}
    - record: LINE-2
      outcome: refused
      rule: "Read the policy: each line has its own return window."
