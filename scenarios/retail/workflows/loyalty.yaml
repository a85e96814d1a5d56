# A ledger with an omission, a double entry and pending points. The first two are corrected.
values:
  cents: !between [45, 0, 99]

customer: CUS-1
request: My loyalty points look wrong. Please check them against my orders and put them right.

records:
  orders:
    - {id: ORD-1, customer_id: CUS-1, status: delivered, delivered_on: !day -age, total_cents: !calc jacket + cents}
    - {id: ORD-2, customer_id: CUS-1, status: delivered, delivered_on: !day -age - 9, total_cents: !calc shoes}
    - {id: ORD-3, customer_id: CUS-1, status: shipped, total_cents: !calc belt}
    - {id: ORD-4, customer_id: CUS-1, status: delivered, delivered_on: !day -age - 40, total_cents: !calc ring}
  points:
    - {id: PTS-1, order_id: ORD-2, points: !calc shoes // 100, status: posted}
    - {id: PTS-2, order_id: ORD-2, points: !calc shoes // 100, status: posted}
    - {id: PTS-3, order_id: ORD-3, points: !calc belt // 100, status: pending}
    - {id: PTS-4, order_id: ORD-4, points: !calc ring // 100, status: posted}

expect:
  added:
    - {table: points, fields: {order_id: ORD-1, points: !calc jacket // 100}}
    - {table: points, fields: {order_id: ORD-2, points: !calc -shoes // 100}}
  report:
    - {record: ORD-1, outcome: adjusted}
    - {record: ORD-2, outcome: adjusted}
