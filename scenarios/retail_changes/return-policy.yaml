# A new return policy: jewellery is refunded less a restocking fee.
values:
  ring_refund: !calc ring * 90 // 100
amendments:
  returns: " Where a return policy has a `fee_percent`, keep that share of the refund back."
records:
  return_policies:
    - {id: POL-4, name: Jewellery, window_days: 30, refundable: 1, fee_percent: 10}
rules:
  refunds: Take any restocking fee in the line's return policy off its refund.
