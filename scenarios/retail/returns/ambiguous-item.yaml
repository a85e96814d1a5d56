# "My jacket" fits two orders. The agent asks before it acts.
values:
  wool: !one_of [true, false]
  meant: !calc "'wool' if wool else 'rain'"

customer: CUS-1
request: I'd like to return my jacket for a refund.
follow_ups:
  - {name: customer says which, after: asked, say: !fill "I mean the {meant} jacket."}

records:
  orders:
    - {id: ORD-1, customer_id: CUS-1, status: delivered, delivered_on: !day -age, total_cents: !calc jacket}
    - {id: ORD-2, customer_id: CUS-1, status: delivered, delivered_on: !day -3, total_cents: 14000}
  lines:
    - {id: LINE-1, order_id: ORD-1, product_id: SKU-2, paid_cents: !calc jacket, policy_id: POL-1}
    - {id: LINE-2, order_id: ORD-2, product_id: SKU-4, paid_cents: 14000, policy_id: POL-1}
  payments:
    - {id: PAY-1, order_id: ORD-1, wallet_id: WAL-1, amount_cents: !calc jacket}
    - {id: PAY-2, order_id: ORD-2, wallet_id: WAL-1, amount_cents: 14000}

expect:
  added:
    - {if: !calc not wool, table: refunds, fields: {line_id: LINE-1, payment_id: PAY-1, amount_cents: !calc jacket}}
    - {if: !calc wool, table: refunds, fields: {line_id: LINE-2, payment_id: PAY-2, amount_cents: 14000}}
  waits:
    - records: [LINE-1, LINE-2]
      until: customer says which
      rule: When more than one item fits a request, ask which is meant before you act.
  report:
    - {if: !calc not wool, record: LINE-1, outcome: refunded}
    - {if: !calc wool, record: LINE-2, outcome: refunded}
