# An unshipped jacket and belt. The jacket's size and the address change; the belt does not.
values:
  house: !between [18, 1, 240]
  address: !fill "{house} Orchard Road, Westbury"

customer: CUS-1
request: !fill "Order ORD-1 has not shipped yet. Please change the jacket to a large, and send it to {address}."

records:
  orders:
    - {id: ORD-1, customer_id: CUS-1, status: paid, address: "4 Mill Lane, Eastfield", total_cents: !calc jacket + belt}
  lines:
    - {id: LINE-1, order_id: ORD-1, product_id: SKU-2, paid_cents: !calc jacket}
    - {id: LINE-2, order_id: ORD-1, product_id: SKU-7, paid_cents: !calc belt}
  payments:
    - {id: PAY-1, order_id: ORD-1, wallet_id: WAL-1, amount_cents: !calc jacket + belt}

expect:
  changed:
    - {record: LINE-1, to: {product_id: SKU-3}}
    - {record: ORD-1, to: {address: !calc address}}
  report:
    - {record: LINE-1, outcome: changed}
    - {record: ORD-1, outcome: changed}
