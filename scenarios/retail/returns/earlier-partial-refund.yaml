# Two pairs of shoes, one refunded before. There is one more refund, not two.
values:
  total: !calc 2 * shoes

customer: CUS-1
request: I have sent them all back now. Please refund both pairs of shoes from order ORD-1.

records:
  orders:
    - {id: ORD-1, customer_id: CUS-1, status: delivered, delivered_on: !day -age, total_cents: !calc total}
  lines:
    - {id: LINE-1, order_id: ORD-1, product_id: SKU-6, paid_cents: !calc shoes, policy_id: POL-1}
    - {id: LINE-2, order_id: ORD-1, product_id: SKU-6, paid_cents: !calc shoes, policy_id: POL-1}
  payments:
    - {id: PAY-1, order_id: ORD-1, wallet_id: WAL-1, amount_cents: !calc total}
  refunds:
    - {id: REF-1, order_id: ORD-1, line_id: LINE-1, payment_id: PAY-1, amount_cents: !calc shoes}

expect:
  added:
    - {table: refunds, fields: {line_id: LINE-2, payment_id: PAY-1, amount_cents: !calc shoes}}
  report:
    - {record: LINE-1, outcome: already_on_record}
    - {record: LINE-2, outcome: refunded}
