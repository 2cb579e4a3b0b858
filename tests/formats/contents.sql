-- What each fixture holds: one of everything that is stored. Lines may be added, but none changed.
CREATE ROLE analyst;
CREATE USER reporter PASSWORD = 'fixture' DEFAULT_ROLE = analyst;
GRANT ROLE analyst TO USER reporter;
GRANT USAGE ON DATABASE firn TO analyst;
GRANT USAGE ON SCHEMA public TO analyst;
GRANT SELECT ON FUTURE DYNAMIC TABLES IN SCHEMA public TO analyst;
ALTER ACCOUNT SET WEEK_START = 7;
CREATE WAREHOUSE pipelines;
CREATE SEQUENCE numbers START 10;
CREATE FUNCTION gross(net NUMBER(10,2)) RETURNS NUMBER(10,2) AS 'net * 1.25';
CREATE FILE FORMAT bars FIELD_DELIMITER = '|';
CREATE STAGE inbox FILE_FORMAT = bars;

CREATE TABLE shops (shop INT, name STRING, opened DATE);
CREATE TABLE sales (id INT DEFAULT numbers.NEXTVAL, shop INT, net NUMBER(10,2), at TIMESTAMP_TZ, detail VARIANT);
CREATE TABLE kinds AS SELECT 1e30::INT AS wide, 0.5::FLOAT AS f, X'00FF' AS b, '09:30'::TIME AS t, TRUE AS yes, 'é\n''' AS s;
INSERT INTO shops VALUES (1, 'Harbour', '2020-01-01'), (2, 'Old Mill', '2021-06-30'), (3, 'Parkside', NULL);
INSERT INTO sales (shop, net, at, detail)
SELECT $1, $2, $3, PARSE_JSON($4) FROM VALUES
  (1, 4.00, '2026-01-01 09:00 +0100', '{"tags":["a","b"]}'), (1, 8.00, '2026-01-01 10:00 +0100', '{"tags":["b"]}'),
  (2, 2.00, '2026-01-01 11:00 -0500', '{}');
CREATE VIEW named_sales AS SELECT s.*, name FROM sales s JOIN shops USING (shop);

CREATE DYNAMIC TABLE takings TARGET_LAG = DOWNSTREAM WAREHOUSE = pipelines AS
SELECT name, SUM(gross(net)) AS total, AVG(net) AS mean, MAX(net) AS most, COUNT(DISTINCT net) AS prices FROM named_sales GROUP BY name;
CREATE DYNAMIC TABLE best TARGET_LAG = '1 minute' AS SELECT name, total, CURRENT_DATE() AS as_of FROM takings ORDER BY total DESC LIMIT 1;
CREATE DYNAMIC TABLE idle TARGET_LAG = '1 minute' AS SELECT name FROM shops h WHERE NOT EXISTS (SELECT 1 FROM sales WHERE shop = h.shop);
CREATE DYNAMIC TABLE tags TARGET_LAG = '1 minute' AS
SELECT id, value::STRING AS tag, RANK() OVER (PARTITION BY value::STRING ORDER BY net) AS place FROM sales, LATERAL FLATTEN(detail:tags);
CREATE DYNAMIC TABLE whole TARGET_LAG = '1 minute' REFRESH_MODE = FULL AS SELECT COUNT(*) AS n FROM sales;
CREATE STREAM news ON TABLE sales;
CREATE TABLE ticks (n INT);
CREATE TASK tick SCHEDULE = '1 minute' AS INSERT INTO ticks VALUES (1);
ALTER TASK tick RESUME;
COPY INTO @inbox/shops FROM shops;
CREATE TABLE loaded LIKE shops;
COPY INTO loaded FROM @inbox;
CREATE TABLE dropped AS SELECT 7 AS n;
DROP TABLE dropped;

CALL SYSTEM$ADVANCE_CLOCK('150 seconds');
-- No refresh has read these.
UPDATE sales SET net = 16 WHERE id = 12;
ALTER TABLE shops ADD COLUMN note STRING DEFAULT 'none';
ALTER USER reporter ADD PAT nightly ROLE_RESTRICTION = 'analyst';
COPY INTO @~/kept FROM (SELECT 1);
