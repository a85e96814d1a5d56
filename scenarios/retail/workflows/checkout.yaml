# One order: the discount is taken, credit goes first and the remainder goes on the card.
values:
  belts: !between [2, 1, 3]
  percent: !between [10, 5, 25, 5]
  credit: !between [2500, 500, 6000, 50]
  total: !calc (jacket + belts * belt) * (100 - percent) // 100

customer: CUS-1
request: Please check out my cart CART-1, with its promotion. I have some gift credit and a card.

records:
  wallets:
    - {id: WAL-2, customer_id: CUS-1, kind: gift_credit, balance_cents: !calc credit}
  promotions:
    - {id: PRO-1, percent_off: !calc percent}
    - {id: PRO-2, percent_off: 40}
  carts:
    - {id: CART-1, customer_id: CUS-1, promotion_id: PRO-1, status: open}
  cart_items:
    - {id: ITEM-1, cart_id: CART-1, product_id: SKU-2, quantity: 1}
    - {id: ITEM-2, cart_id: CART-1, product_id: SKU-7, quantity: !calc belts}

expect:
  changed:
    - {record: CART-1, to: {status: ordered}}
    - {record: WAL-2, to: {balance_cents: 0}, rule: &credit "Read the policy: gift credit is spent before the card."}
  added:
    - {table: orders, fields: {cart_id: CART-1, customer_id: CUS-1, total_cents: !calc total}}
    - {table: payments, fields: {wallet_id: WAL-2, amount_cents: !calc credit}, rule: *credit}
    - {table: payments, fields: {wallet_id: WAL-1, amount_cents: !calc total - credit}, rule: *credit}
  report:
    - {record: CART-1, outcome: ordered}
