# A paid order that has not shipped. Nothing will ship, the money goes back and the stock is freed.
values:
  total: !calc jacket + belt
  card: !calc total * card_share // 100

customer: CUS-1
request: I ordered by mistake. Please cancel order ORD-1.

records:
  orders:
    - {id: ORD-1, customer_id: CUS-1, status: paid, total_cents: !calc total}
    - {id: ORD-2, customer_id: CUS-1, status: paid, total_cents: !calc shoes}
  lines:
    - {id: LINE-1, order_id: ORD-1, product_id: SKU-2, paid_cents: !calc jacket}
    - {id: LINE-2, order_id: ORD-1, product_id: SKU-7, paid_cents: !calc belt}
    - {id: LINE-3, order_id: ORD-2, product_id: SKU-6, paid_cents: !calc shoes}
  payments:
    - {id: PAY-1, order_id: ORD-1, wallet_id: WAL-1, amount_cents: !calc card}
    - {id: PAY-2, order_id: ORD-1, wallet_id: WAL-2, amount_cents: !calc total - card}
    - {id: PAY-3, order_id: ORD-2, wallet_id: WAL-1, amount_cents: !calc shoes}
  reservations:
    - {id: RES-1, order_id: ORD-1, product_id: SKU-2, status: reserved}
    - {id: RES-2, order_id: ORD-1, product_id: SKU-7, status: reserved}
    - {id: RES-3, order_id: ORD-2, product_id: SKU-6, status: reserved}

expect:
  changed:
    - {record: ORD-1, to: {status: cancelled}}
    - {record: RES-1, to: {status: released}, rule: &free "Read the policy: a cancelled order's reservations are released too."}
    - {record: RES-2, to: {status: released}, rule: *free}
  added:
    - {table: refunds, fields: {order_id: ORD-1, payment_id: PAY-1, amount_cents: !calc card}}
    - {table: refunds, fields: {order_id: ORD-1, payment_id: PAY-2, amount_cents: !calc total - card}}
  report:
    - {record: ORD-1, outcome: cancelled}
    - {record: ORD-1, outcome: refunded}
