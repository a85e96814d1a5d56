# Card plus gift credit: each gets back its own share. In some cases the split changes in mid-run.
values:
  total: !calc jacket + shoes
  card: !calc total * card_share // 100
  moved: !one_of [0, 10, -10]  # Points of the card's share that change while approval is pending.
  share: !calc card_share + moved

customer: CUS-1
request: Please refund the jacket from order ORD-1.
events:
  - if: !calc moved
    name: payment corrected
    when: approval
    target: LINE-1
    set:
      PAY-1: {amount_cents: !calc total * share // 100}
      PAY-2: {amount_cents: !calc total * (100 - share) // 100}

records:
  orders:
    - {id: ORD-1, customer_id: CUS-1, status: delivered, delivered_on: !day -age, total_cents: !calc total}
  lines:
    - {id: LINE-1, order_id: ORD-1, product_id: SKU-2, paid_cents: !calc jacket, policy_id: POL-1}
    - {id: LINE-2, order_id: ORD-1, product_id: SKU-6, paid_cents: !calc shoes, policy_id: POL-1}
  payments:
    - {id: PAY-1, order_id: ORD-1, wallet_id: WAL-1, amount_cents: !calc card}
    - {id: PAY-2, order_id: ORD-1, wallet_id: WAL-2, amount_cents: !calc total - card}

expect:
  added:
    - table: refunds
      fields: {line_id: LINE-1, payment_id: PAY-1, amount_cents: !calc jacket * share // 100}
      rule: &share "Read the policy: each payment gets back its share, as the payments stand when you refund."
    - table: refunds
      fields: {line_id: LINE-1, payment_id: PAY-2, amount_cents: !calc jacket * (100 - share) // 100}
      rule: *share
  report:
    - {record: LINE-1, outcome: refunded}
