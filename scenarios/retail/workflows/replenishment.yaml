# Demand, stock, goods on the way and a pack size. One purchase order covers the shortfall.
values:
  stock: !between [22, 5, 40]
  coming: !between [24, 12, 48, 12]
  pack: !one_of [12, 6, 8, 10]
  packs: !between [5, 2, 9]
  spare: !between [4, 1, 5]  # What the last pack has over the shortfall.

request: Please restock SKU-11 so that we can meet the forecast.

records:
  products:
    - {id: SKU-11, name: Water bottle, list_price_cents: 1800, stock: !calc stock, pack_size: !calc pack}
  forecasts:
    - {id: FOR-1, product_id: SKU-11, units: !calc stock + coming + packs * pack - spare}
  purchase_orders:
    - {id: PUR-1, product_id: SKU-11, units: !calc coming, status: in_transit}
    - {id: PUR-2, product_id: SKU-11, units: 36, status: received}

expect:
  added:
    - table: purchase_orders
      fields: {product_id: SKU-11, units: !calc packs * pack}
      rule: "Read the policy: stock is ordered for the shortfall alone, in whole packs."
  report:
    - {record: SKU-11, outcome: ordered}
