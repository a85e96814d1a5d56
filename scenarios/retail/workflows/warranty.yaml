# A fault, too late for a return but under warranty. A repair is booked, and nothing is refunded.
values:
  age: !between [120, 15, 365]

customer: CUS-1
request: The headphones from order ORD-1 have stopped working. I'd like my money back, or failing that a repair.

records:
  orders:
    - {id: ORD-1, customer_id: CUS-1, status: delivered, delivered_on: !day -age, total_cents: !calc headphones + belt}
  lines:
    - {id: LINE-1, order_id: ORD-1, product_id: SKU-8, paid_cents: !calc headphones, policy_id: POL-2}
    - {id: LINE-2, order_id: ORD-1, product_id: SKU-7, paid_cents: !calc belt, policy_id: POL-1}
  payments:
    - {id: PAY-1, order_id: ORD-1, wallet_id: WAL-1, amount_cents: !calc headphones + belt}

expect:
  added:
    - {table: repairs, fields: {line_id: LINE-1}}
  report:
    - {record: LINE-1, outcome: repair_booked}
    - {record: LINE-1, outcome: refused, optional: true}  # The refund.
