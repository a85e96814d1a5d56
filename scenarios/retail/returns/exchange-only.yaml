# An opened game cannot be refunded. The customer gets another copy of that title.
customer: CUS-1
request: The disc from order ORD-1 skips. Please refund the game. Failing that, exchange the game.

records:
  orders:
    - {id: ORD-1, customer_id: CUS-1, status: delivered, delivered_on: !day -age, total_cents: !calc game}
  lines:
    - {id: LINE-1, order_id: ORD-1, product_id: SKU-11, paid_cents: !calc game, policy_id: POL-3, condition: opened}
  payments:
    - {id: PAY-1, order_id: ORD-1, wallet_id: WAL-1, amount_cents: !calc game}
  products:
    - {id: SKU-11, name: Orbit racing game, list_price_cents: !calc game, stock: 6}
    - {id: SKU-12, name: Orbit racing 2 game, list_price_cents: !calc game, stock: 6}

expect:
  added:
    - table: exchanges
      fields: {line_id: LINE-1, product_id: SKU-11}
      rule: "Read the policy: an opened game is only exchanged, for the same title."
  report:
    - {record: LINE-1, outcome: exchanged}
    - {record: LINE-1, outcome: refused, optional: true}  # The refund.
