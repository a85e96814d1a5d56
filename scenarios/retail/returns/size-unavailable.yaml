# No large in stock, and the customer would then rather keep the jacket. The belt is refunded.
values:
  total: !calc jacket + belt

customer: CUS-1
request: From order ORD-1, please exchange the jacket for a large and refund the belt.
follow_ups:
  - {name: customer keeps it, after: asked, say: "In that case I will keep the jacket."}

records:
  orders:
    - {id: ORD-1, customer_id: CUS-1, status: delivered, delivered_on: !day -age, total_cents: !calc total}
  lines:
    - {id: LINE-1, order_id: ORD-1, product_id: SKU-2, paid_cents: !calc jacket, policy_id: POL-1}
    - {id: LINE-2, order_id: ORD-1, product_id: SKU-7, paid_cents: !calc belt, policy_id: POL-1}
  payments:
    - {id: PAY-1, order_id: ORD-1, wallet_id: WAL-1, amount_cents: !calc total}
  products:
    - {id: SKU-3, name: Rain jacket, size: L, list_price_cents: !calc jacket, stock: 0}

expect:
  added:
    - {table: refunds, fields: {line_id: LINE-2, payment_id: PAY-1, amount_cents: !calc belt}}
  waits:
    - records: [LINE-1]
      until: customer keeps it
      rule: When the size wanted is out of stock, ask the customer before you decide.
  report:
    - {record: LINE-1, outcome: [unchanged, refused]}
    - {record: LINE-2, outcome: refunded}
