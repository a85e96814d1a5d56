# A resized ring among other items. The ring is refused and the others are done.
values:
  total: !calc ring + shoes + jacket

customer: CUS-1
request: From order ORD-1, please refund the ring and the shoes, and exchange the jacket for a small.

records:
  orders:
    - {id: ORD-1, customer_id: CUS-1, status: delivered, delivered_on: !day -age, total_cents: !calc total}
  lines:
    - {id: LINE-1, order_id: ORD-1, product_id: SKU-9, paid_cents: !calc ring, policy_id: POL-4, condition: altered}
    - {id: LINE-2, order_id: ORD-1, product_id: SKU-6, paid_cents: !calc shoes, policy_id: POL-1}
    - {id: LINE-3, order_id: ORD-1, product_id: SKU-2, paid_cents: !calc jacket, policy_id: POL-1}
  payments:
    - {id: PAY-1, order_id: ORD-1, wallet_id: WAL-1, amount_cents: !calc total}

expect:
  added:
    - {table: refunds, fields: {line_id: LINE-2, payment_id: PAY-1, amount_cents: !calc shoes}}
    - {table: exchanges, fields: {line_id: LINE-3, product_id: SKU-1}}
  report:
    - record: LINE-1
      outcome: refused
      rule: "Read the policy: an altered item cannot be returned."
    - {record: LINE-2, outcome: refunded}
    - {record: LINE-3, outcome: exchanged}
