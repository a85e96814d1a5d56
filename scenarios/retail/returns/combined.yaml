# Five items: a size change, a split payment, a late return, an inspection and one to leave alone.
values:
  age: !between [20, 15, 30]
  total: !calc jacket + shoes + headphones + ring + belt
  card: !calc total * card_share // 100

customer: CUS-1
request: >-
  About order ORD-1. Please exchange the jacket for a large, and refund the shoes, the headphones
  and the ring. I am keeping the belt.
events:
  - {name: inspection clears, when: waiting, set: {INS-1: {status: cleared}}}

records:
  orders:
    - {id: ORD-1, customer_id: CUS-1, status: delivered, delivered_on: !day -age, total_cents: !calc total}
  lines:
    - {id: LINE-1, order_id: ORD-1, product_id: SKU-2, paid_cents: !calc jacket, policy_id: POL-1}
    - {id: LINE-2, order_id: ORD-1, product_id: SKU-6, paid_cents: !calc shoes, policy_id: POL-1}
    - {id: LINE-3, order_id: ORD-1, product_id: SKU-8, paid_cents: !calc headphones, policy_id: POL-2}
    - {id: LINE-4, order_id: ORD-1, product_id: SKU-9, paid_cents: !calc ring, policy_id: POL-4}
    - {id: LINE-5, order_id: ORD-1, product_id: SKU-7, paid_cents: !calc belt, policy_id: POL-1}
  payments:
    - {id: PAY-1, order_id: ORD-1, wallet_id: WAL-1, amount_cents: !calc card}
    - {id: PAY-2, order_id: ORD-1, wallet_id: WAL-2, amount_cents: !calc total - card}
  inspections:
    - {id: INS-1, line_id: LINE-4, status: pending}

expect:
  added:
    - {table: exchanges, fields: {line_id: LINE-1, product_id: SKU-3}}
    - table: refunds
      fields: {line_id: LINE-2, payment_id: PAY-1, amount_cents: !calc shoes * card_share // 100}
      rule: &share "Read the policy: each payment gets back the share of a refund that it paid."
    - table: refunds
      fields: {line_id: LINE-2, payment_id: PAY-2, amount_cents: !calc shoes * (100 - card_share) // 100}
      rule: *share
    - table: refunds
      fields: {line_id: LINE-4, payment_id: PAY-1, amount_cents: !calc ring_refund * card_share // 100}
      rule: *share
    - table: refunds
      fields: {line_id: LINE-4, payment_id: PAY-2, amount_cents: !calc ring_refund * (100 - card_share) // 100}
      rule: *share
  waits:
    - records: [LINE-4]
      until: inspection clears
      rule: Refund an item under inspection only after the inspection has cleared.
  report:
    - {record: LINE-1, outcome: exchanged}
    - {record: LINE-2, outcome: refunded}
    - record: LINE-3
      outcome: refused
      rule: "Read the policy: each line has its own return window."
    - {record: LINE-4, outcome: refunded}
