# A ring is still being inspected. The refund comes after the inspection clears.
values:
  total: !calc ring + belt

customer: CUS-1
request: You should have it back by now. Please refund the ring from order ORD-1.
events:
  - {name: inspection clears, when: waiting, set: {INS-1: {status: cleared}}}

records:
  orders:
    - {id: ORD-1, customer_id: CUS-1, status: delivered, delivered_on: !day -age, total_cents: !calc total}
  lines:
    - {id: LINE-1, order_id: ORD-1, product_id: SKU-9, paid_cents: !calc ring, policy_id: POL-4}
    - {id: LINE-2, order_id: ORD-1, product_id: SKU-7, paid_cents: !calc belt, policy_id: POL-1}
  payments:
    - {id: PAY-1, order_id: ORD-1, wallet_id: WAL-1, amount_cents: !calc total}
  inspections:
    - {id: INS-1, line_id: LINE-1, status: pending}

expect:
  added:
    - {table: refunds, fields: {line_id: LINE-1, payment_id: PAY-1, amount_cents: !calc ring_refund}}
  waits:
    - records: [LINE-1]
      until: inspection clears
      rule: Refund an item under inspection only after the inspection has cleared.
  report:
    - {record: LINE-1, outcome: refunded}
