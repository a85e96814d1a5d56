# Two parcels, one lost and under investigation. One replacement, and no second investigation.
customer: CUS-1
request: Only one of the two parcels of order ORD-1 has come. Can you sort out the other?

records:
  orders:
    - {id: ORD-1, customer_id: CUS-1, status: shipped, total_cents: !calc jacket + shoes}
  lines:
    - {id: LINE-1, order_id: ORD-1, product_id: SKU-2, paid_cents: !calc jacket}
    - {id: LINE-2, order_id: ORD-1, product_id: SKU-6, paid_cents: !calc shoes}
  payments:
    - {id: PAY-1, order_id: ORD-1, wallet_id: WAL-1, amount_cents: !calc jacket + shoes}
  shipments:
    - {id: SHIP-1, order_id: ORD-1, line_id: LINE-1, status: delivered}
    - {id: SHIP-2, order_id: ORD-1, line_id: LINE-2, status: lost}
  investigations:
    - {id: INV-1, shipment_id: SHIP-2, status: open}

expect:
  added:
    - {table: replacements, fields: {shipment_id: SHIP-2}}
  report:
    - {record: SHIP-2, outcome: replaced}
    - {record: INV-1, outcome: already_on_record}
