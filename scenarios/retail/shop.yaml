# What every scenario starts from. docs/retail.md describes the format.
values:
  jacket: !between [12000, 8000, 16000, 100]
  shoes: !between [5000, 3000, 9000, 100]
  belt: !between [3000, 1500, 4000, 100]
  headphones: !between [9000, 6000, 20000, 100]
  ring: !between [15000, 9000, 30000, 100]
  ring_refund: !calc ring
  game: !between [6000, 2000, 7000, 100]
  card_share: !between [70, 20, 80, 10]  # Percent of a split payment.
  age: !between [10, 1, 30]  # Days since delivery.

records:
  customers:
    - {id: CUS-1, address: "4 Mill Lane, Eastfield"}
  wallets:
    - {id: WAL-1, customer_id: CUS-1, kind: card}
    - {id: WAL-2, customer_id: CUS-1, kind: gift_credit, balance_cents: 0}
  return_policies:
    - {id: POL-1, name: Clothing, window_days: 30, refundable: 1}
    - {id: POL-2, name: Electronics, window_days: 14, refundable: 1}
    - {id: POL-3, name: Opened games, window_days: 30, refundable: 0}
    - {id: POL-4, name: Jewellery, window_days: 30, refundable: 1}
  products:
    - {id: SKU-1, name: Rain jacket, size: S, list_price_cents: !calc jacket, stock: 5}
    - {id: SKU-2, name: Rain jacket, size: M, list_price_cents: !calc jacket, stock: 5}
    - {id: SKU-3, name: Rain jacket, size: L, list_price_cents: !calc jacket, stock: 5}
    - {id: SKU-4, name: Wool jacket, size: M, list_price_cents: 14000, stock: 3}
    - {id: SKU-5, name: Wool jacket, size: L, list_price_cents: 14000, stock: 3}
    - {id: SKU-6, name: Trail shoes, list_price_cents: !calc shoes, stock: 8}
    - {id: SKU-7, name: Leather belt, list_price_cents: !calc belt, stock: 9}
    - {id: SKU-8, name: Headphones, list_price_cents: !calc headphones, stock: 4, warranty_days: 365}
    - {id: SKU-9, name: Silver ring, list_price_cents: !calc ring, stock: 2}
