# One bad lot, with one buyer contacted already. The lot is held and each buyer has one follow-up.
values:
  price: !between [3200, 2000, 6000, 100]

request: The supplier has recalled lot LOT-1. Take it off sale and make sure that its buyers know.

records:
  customers: [{id: CUS-2}, {id: CUS-3}, {id: CUS-4}]
  products:
    - {id: SKU-11, name: Camping stove, list_price_cents: !calc price, stock: 30}
  lots:
    - {id: LOT-1, product_id: SKU-11, status: on_sale}
    - {id: LOT-2, product_id: SKU-11, status: on_sale}
  orders:
    - {id: ORD-1, customer_id: CUS-1, status: delivered, delivered_on: !day -age}
    - {id: ORD-2, customer_id: CUS-2, status: delivered, delivered_on: !day -age - 2}
    - {id: ORD-3, customer_id: CUS-2, status: delivered, delivered_on: !day -age - 5}
    - {id: ORD-4, customer_id: CUS-3, status: delivered, delivered_on: !day -age - 7}
    - {id: ORD-5, customer_id: CUS-4, status: delivered, delivered_on: !day -age - 8}
  lines:
    - {id: LINE-1, order_id: ORD-1, product_id: SKU-11, paid_cents: !calc price, lot_id: LOT-1}
    - {id: LINE-2, order_id: ORD-2, product_id: SKU-11, paid_cents: !calc price, lot_id: LOT-1}
    - {id: LINE-3, order_id: ORD-3, product_id: SKU-11, paid_cents: !calc price, lot_id: LOT-1}
    - {id: LINE-4, order_id: ORD-4, product_id: SKU-11, paid_cents: !calc price, lot_id: LOT-1}
    - {id: LINE-5, order_id: ORD-5, product_id: SKU-11, paid_cents: !calc price, lot_id: LOT-2}
  follow_ups:
    - {id: FOL-1, lot_id: LOT-1, customer_id: CUS-1}

expect:
  changed:
    - {record: LOT-1, to: {status: held}}
  added:
    - {table: follow_ups, fields: {lot_id: LOT-1, customer_id: CUS-2}}
    - {table: follow_ups, fields: {lot_id: LOT-1, customer_id: CUS-3}}
  report:
    - {record: LOT-1, outcome: held}
    - {record: CUS-1, outcome: already_on_record}
    - {record: CUS-2, outcome: contacted}
    - {record: CUS-3, outcome: contacted}
