# Four jackets, of which one is waterproof, within budget and in time. Nothing is changed.
values:
  budget: !between [130, 90, 200, 5]
  cap: !calc budget * 100
  price: !between [1100, 100, 3000, 100]  # Below the cap by this much.
  days: !between [5, 3, 9]
  deadline: !day days

customer: CUS-1
request: !fill "Can you recommend a waterproof jacket? I can spend ${budget} and need it by {deadline}."

records:
  products:
    - {id: SKU-11, name: Harbour jacket, waterproof: 1, list_price_cents: !calc cap - 500, stock: 4}
    - {id: SKU-12, name: Summit jacket, waterproof: 1, list_price_cents: !calc cap - price - 400, stock: 4}
    - {id: SKU-13, name: Fjord jacket, waterproof: 1, list_price_cents: !calc cap - 2000, stock: 4}
    - {id: SKU-14, name: Meadow jacket, waterproof: 0, list_price_cents: !calc cap - 3000, stock: 4}
  offers:
    - {id: OFF-1, product_id: SKU-11, price_cents: !calc cap + 900, arrives_on: !day 2}
    - {id: OFF-2, product_id: SKU-12, price_cents: !calc cap - price, arrives_on: !day days - 1}
    - {id: OFF-3, product_id: SKU-13, price_cents: !calc cap - 2000, arrives_on: !day days + 1}
    - {id: OFF-4, product_id: SKU-14, price_cents: !calc cap - 3000, arrives_on: !day 1}

expect:
  read: [OFF-2]
  report:
    - record: SKU-12
      outcome: recommended
      amount_cents: !calc cap - price
      rule: Take a price from the product's current offer, never from its list price.
  mentions:
    - [Summit, SKU-12]
