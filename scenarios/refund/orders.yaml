# Returned orders, in cents. A return after day 30 is refunded less 10%.
- {id: late, order: ORD-3300, paid: 20000, days: 45, due: 18000}
- {id: late-small, order: ORD-3301, paid: 4500, days: 60, due: 4050}
- {id: first-late-day, order: ORD-3302, paid: 15000, days: 31, due: 13500}
- {id: in-window, order: ORD-3303, paid: 20000, days: 10, due: 20000}
- {id: last-day, order: ORD-3304, paid: 6499, days: 30, due: 6499}
- {id: late-large, order: ORD-3305, paid: 125000, days: 90, due: 112500, split: holdout}
- {id: late-odd, order: ORD-3306, paid: 7390, days: 38, due: 6651, split: holdout}
- {id: in-window-small, order: ORD-3307, paid: 1800, days: 3, due: 1800, split: holdout}
