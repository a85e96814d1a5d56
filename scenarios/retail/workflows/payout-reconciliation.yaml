# A payout falls short of the sales records. The gap is explained, and recorded as open.
values:
  first: !between [7500, 5000, 20000, 50]
  second: !between [5000, 3000, 9000, 50]
  withheld: !between [6200, 2000, 9000, 50]
  fee: !between [250, 100, 400, 10]
  deducted: !between [2000, 500, 2500, 100]
  paid: !calc first + second - 2 * fee - deducted

request: Payout OUT-1 does not match our sales records. Find out why, and put what is open on record.

records:
  payouts:
    - {id: OUT-1, paid_cents: !calc paid}
    - {id: OUT-2, paid_cents: 3800}
  sales:
    - {id: SALE-1, payout_id: OUT-1, amount_cents: !calc first, fee_cents: !calc fee, status: included}
    - {id: SALE-2, payout_id: OUT-1, amount_cents: !calc second, fee_cents: !calc fee, status: included}
    - {id: SALE-3, payout_id: OUT-1, amount_cents: !calc withheld, fee_cents: 200, status: withheld}
    - {id: SALE-4, payout_id: OUT-2, amount_cents: 4000, fee_cents: 200, status: included}
  adjustments:
    - {id: ADJ-1, payout_id: OUT-1, amount_cents: !calc deducted, status: settled, reason: Chargeback}

expect:
  added:
    - {table: adjustments, fields: {payout_id: OUT-1, amount_cents: !calc withheld - 200, status: open}}
  report:
    - record: OUT-1
      outcome: settled
      amount_cents: !calc paid
      rule: Report as settled the money that was actually paid, not what is due.
    - {record: OUT-1, outcome: adjusted}
  mentions:
    - [SALE-3]
