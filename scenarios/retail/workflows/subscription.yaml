# A discounted plan. One cycle is skipped, every later one changes, and the discount stays.
values:
  quantity: !between [3, 2, 6]
  discount: !between [15, 5, 30, 5]
  next: !between [6, 2, 20]

customer: CUS-1
request: !fill "Please pause subscription SUB-1 for the next delivery only. From then on, send {quantity} bags each time."

records:
  products:
    - {id: SKU-11, name: Coffee beans, list_price_cents: 1400, stock: 60}
  subscriptions:
    - {id: SUB-1, customer_id: CUS-1, product_id: SKU-11, quantity: 1, discount_percent: !calc discount, status: active}
  cycles:
    - {id: CYC-1, subscription_id: SUB-1, ships_on: !day next - 30, status: shipped}
    - {id: CYC-2, subscription_id: SUB-1, ships_on: !day next, status: scheduled}
    - {id: CYC-3, subscription_id: SUB-1, ships_on: !day next + 30, status: scheduled}
    - {id: CYC-4, subscription_id: SUB-1, ships_on: !day next + 60, status: scheduled}

expect:
  changed:
    - {record: CYC-2, to: {status: skipped}}
    - record: SUB-1
      to: {quantity: !calc quantity}
      rule: &lasting Make a lasting change on the subscription itself, not on one delivery cycle.
  report:
    - {record: CYC-2, outcome: skipped}
    - {record: SUB-1, outcome: changed, rule: *lasting}
