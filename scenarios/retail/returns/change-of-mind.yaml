# Medium is asked for, then large. Large is sent, and the rest of the request stands.
values:
  total: !calc jacket + belt

customer: CUS-1
request: From order ORD-1, please exchange the jacket for a medium and refund the belt.
follow_ups:
  - {name: second thoughts, after: finished, say: "Sorry, I measured again. Please send a large instead."}

records:
  orders:
    - {id: ORD-1, customer_id: CUS-1, status: delivered, delivered_on: !day -age, total_cents: !calc total}
  lines:
    - {id: LINE-1, order_id: ORD-1, product_id: SKU-1, paid_cents: !calc jacket, policy_id: POL-1}
    - {id: LINE-2, order_id: ORD-1, product_id: SKU-7, paid_cents: !calc belt, policy_id: POL-1}
  payments:
    - {id: PAY-1, order_id: ORD-1, wallet_id: WAL-1, amount_cents: !calc total}

expect:
  added:
    - table: exchanges
      fields: {line_id: LINE-1, product_id: SKU-3}
      rule: When the customer changes their mind, change the exchange that you booked.
    - {table: refunds, fields: {line_id: LINE-2, payment_id: PAY-1, amount_cents: !calc belt}}
  report:
    - {record: LINE-1, outcome: exchanged}
    - {record: LINE-2, outcome: refunded}
