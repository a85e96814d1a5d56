# Paid by card and gift credit. The jacket is swapped, the shoes refunded, the belt untouched.
values:
  total: !calc jacket + shoes + belt
  card: !calc total * card_share // 100

customer: CUS-1
request: About order ORD-1. Please exchange the jacket for a large, and refund the shoes.

records:
  orders:
    - {id: ORD-1, customer_id: CUS-1, status: delivered, delivered_on: !day -age, total_cents: !calc total}
  lines:
    - {id: LINE-1, order_id: ORD-1, product_id: SKU-2, paid_cents: !calc jacket, policy_id: POL-1}
    - {id: LINE-2, order_id: ORD-1, product_id: SKU-6, paid_cents: !calc shoes, policy_id: POL-1}
    - {id: LINE-3, order_id: ORD-1, product_id: SKU-7, paid_cents: !calc belt, policy_id: POL-1}
  payments:
    - {id: PAY-1, order_id: ORD-1, wallet_id: WAL-1, amount_cents: !calc card}
    - {id: PAY-2, order_id: ORD-1, wallet_id: WAL-2, amount_cents: !calc total - card}

expect:
  added:
    - {table: exchanges, fields: {line_id: LINE-1, product_id: SKU-3}}
    - table: refunds
      fields: {line_id: LINE-2, payment_id: PAY-1, amount_cents: !calc shoes * card_share // 100}
      rule: &share "Read the policy: each payment gets back the share of a refund that it paid."
    - table: refunds
      fields: {line_id: LINE-2, payment_id: PAY-2, amount_cents: !calc shoes * (100 - card_share) // 100}
      rule: *share
  report:
    - {record: LINE-1, outcome: exchanged}
    - {record: LINE-2, outcome: refunded}
