-- An application's tables, for a PostgreSQL server that has wal_level = logical:
--   createdb shop && psql shop -f examples/live_report/shop.sql

CREATE TABLE customers (id serial PRIMARY KEY, name text NOT NULL, region text NOT NULL);
CREATE TABLE orders (
  id serial PRIMARY KEY,
  customer_id int NOT NULL REFERENCES customers,
  amount numeric(10, 2) NOT NULL,
  placed_at timestamptz NOT NULL DEFAULT now()
);

INSERT INTO customers (name, region) VALUES ('Harbour Cafe', 'north'), ('Old Mill Bakery', 'south');
INSERT INTO orders (customer_id, amount) VALUES (1, 40.00), (1, 12.50), (2, 19.90);
