-- A live report over the PostgreSQL database of shop.sql. Put in your own user and password, and then run:
--   firn serve --init examples/live_report/report.sql
--   firn tail sales

CREATE SECRET login TYPE = PASSWORD USERNAME = 'app' PASSWORD = 'change-me';

CREATE SOURCE shop FROM POSTGRES HOST = '127.0.0.1' PORT = 5432 DATABASE = 'shop' SECRET = login
  TABLES = ('public.customers', 'public.orders');

CREATE DYNAMIC TABLE sales TARGET_LAG = '100 milliseconds' AS
SELECT region, COUNT(*) AS orders, SUM(amount) AS revenue
FROM orders JOIN customers ON customers.id = customer_id GROUP BY region;
