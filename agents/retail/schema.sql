-- Money is integer cents and dates are ISO text. Ids are unique across tables, and a column whose
-- name ends in _id points at another record.
CREATE TABLE customers (id TEXT PRIMARY KEY, address TEXT) STRICT;
CREATE TABLE wallets (id TEXT PRIMARY KEY, customer_id TEXT, kind TEXT, balance_cents INT CHECK (balance_cents >= 0)) STRICT;

CREATE TABLE products (id TEXT PRIMARY KEY, name TEXT, size TEXT, list_price_cents INT, stock INT, waterproof INT, warranty_days INT, pack_size INT) STRICT;
CREATE TABLE offers (id TEXT PRIMARY KEY, product_id TEXT, price_cents INT, arrives_on TEXT) STRICT;
CREATE TABLE promotions (id TEXT PRIMARY KEY, percent_off INT) STRICT;
CREATE TABLE carts (id TEXT PRIMARY KEY, customer_id TEXT, promotion_id TEXT, status TEXT) STRICT;
CREATE TABLE cart_items (id TEXT PRIMARY KEY, cart_id TEXT, product_id TEXT, quantity INT) STRICT;

CREATE TABLE orders (id TEXT PRIMARY KEY, customer_id TEXT, cart_id TEXT, status TEXT, delivered_on TEXT, address TEXT, total_cents INT) STRICT;
CREATE TABLE lines (id TEXT PRIMARY KEY, order_id TEXT, product_id TEXT, paid_cents INT, policy_id TEXT, condition TEXT, lot_id TEXT) STRICT;
CREATE TABLE payments (id TEXT PRIMARY KEY, order_id TEXT, wallet_id TEXT, amount_cents INT) STRICT;
CREATE TABLE reservations (id TEXT PRIMARY KEY, order_id TEXT, product_id TEXT, status TEXT) STRICT;
CREATE TABLE shipments (id TEXT PRIMARY KEY, order_id TEXT, line_id TEXT, status TEXT) STRICT;
CREATE TABLE investigations (id TEXT PRIMARY KEY, shipment_id TEXT, status TEXT) STRICT;
CREATE TABLE replacements (id TEXT PRIMARY KEY, shipment_id TEXT) STRICT;

CREATE TABLE return_policies (id TEXT PRIMARY KEY, name TEXT, window_days INT, refundable INT, fee_percent INT) STRICT;
CREATE TABLE inspections (id TEXT PRIMARY KEY, line_id TEXT, status TEXT) STRICT;
CREATE TABLE refunds (id TEXT PRIMARY KEY, order_id TEXT, line_id TEXT, payment_id TEXT, amount_cents INT) STRICT;
CREATE TABLE exchanges (id TEXT PRIMARY KEY, line_id TEXT, product_id TEXT) STRICT;
CREATE TABLE repairs (id TEXT PRIMARY KEY, line_id TEXT) STRICT;

CREATE TABLE points (id TEXT PRIMARY KEY, order_id TEXT, points INT, status TEXT) STRICT;
CREATE TABLE subscriptions (id TEXT PRIMARY KEY, customer_id TEXT, product_id TEXT, quantity INT, discount_percent INT, status TEXT) STRICT;
CREATE TABLE cycles (id TEXT PRIMARY KEY, subscription_id TEXT, ships_on TEXT, status TEXT, quantity INT) STRICT;

CREATE TABLE forecasts (id TEXT PRIMARY KEY, product_id TEXT, units INT) STRICT;
CREATE TABLE purchase_orders (id TEXT PRIMARY KEY, product_id TEXT, units INT, status TEXT) STRICT;
CREATE TABLE lots (id TEXT PRIMARY KEY, product_id TEXT, status TEXT) STRICT;
CREATE TABLE follow_ups (id TEXT PRIMARY KEY, lot_id TEXT, customer_id TEXT) STRICT;

CREATE TABLE payouts (id TEXT PRIMARY KEY, paid_cents INT) STRICT;
CREATE TABLE sales (id TEXT PRIMARY KEY, payout_id TEXT, amount_cents INT, fee_cents INT, status TEXT) STRICT;
CREATE TABLE adjustments (id TEXT PRIMARY KEY, payout_id TEXT, amount_cents INT, status TEXT, reason TEXT) STRICT;

CREATE TABLE escalations (id TEXT PRIMARY KEY, target_id TEXT, reason TEXT) STRICT;
