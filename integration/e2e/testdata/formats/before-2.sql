CREATE PATTERN climbs AS SELECT * FROM (SELECT *, amount * 2 AS doubled FROM orders WHERE id > 30) MATCH_RECOGNIZE (
  PARTITION BY who MEASURES MATCH_NUMBER() AS n, SUM(doubled) AS total, LAST(wide) AS wide, JSON_ARRAYAGG(extra) AS extras
  PATTERN (a b+) WITHIN 20 SECONDS DEFINE b AS amount > PREV(amount));

ALTER STREAM paid ADD COLUMN half INT AS (id DIV 2);
CREATE TABLE limits (who VARCHAR(16) COLLATE utf8mb4_0900_ai_ci PRIMARY KEY, top DECIMAL(8,2));
INSERT INTO limits VALUES ('u0', 3), ('u1', 5);
CREATE PATTERN large AS EVENT SEQ(orders o, paid p) WHERE [who] AND o.amount > (SELECT top FROM limits WHERE limits.who = o.who)
  AND p.who IN (SELECT who FROM limits) WITHIN 15 SECONDS RETURN o.id, p.half;
UPDATE limits SET top = 0;
INSERT INTO limits VALUES ('u2', 0);
CREATE PATTERN steps AS EVENT SEQ(orders o BY id, OPTIONAL(orders+ r[] BY id), paid p BY id, !(paid q BY half) UNTIL o.ts + INTERVAL 40 SECOND)
  WITHIN 1 MINUTE STRATEGY skip_till_next_match RETURN o.id, r.LEN;
CREATE PATTERN hops AS EVENT orders WINDOW HOP 30 SECONDS EVERY 20 SECONDS
  RETURN who, SUM(amount) AS total, STDDEV(weight) AS spread, MEDIAN(amount) AS middle, COUNT(DISTINCT size) AS sizes, LAST(wide) AS wide;
CREATE PATTERN visits AS EVENT paid WINDOW SESSION 20 SECONDS RETURN who, JSON_ARRAYAGG(id) AS ids;
CREATE PATTERN alarms AS EVENT orders WHEN amount > 2 EXPIRE AFTER 1 MINUTE REPEAT EVERY 25 SECONDS WITH RESOLVED RETURN who, PREVIOUS(id) AS before_it,
  STDDEV_DURING(weight, 20 SECONDS) AS spread, PERCENTILE_DURING(amount, 90, 20 SECONDS) AS high, VALUES_DURING(size, 20 SECONDS) AS sizes;

CREATE STREAM reshaped (t INT, gone TEXT, price DECIMAL(6,1), n INT UNSIGNED) TIME t SECONDS;
CREATE PATTERN rises COMMENT 'Two prices' AS EVENT SEQ(reshaped a, reshaped b) WHERE b.price > a.price WITHIN 1 MINUTE STRATEGY skip_till_next_match RETURN a.price, b.n;
INSERT INTO reshaped VALUES (1, 'a', 1.5, 1), (2, 'b', 2.5, 2);
ALTER STREAM reshaped DROP gone, MODIFY price DECIMAL(24,3), MODIFY n BIGINT, ADD later INT DEFAULT 7;
INSERT INTO reshaped VALUES (3, 0.125, -3, 8);
CREATE SINK hook FROM PATTERNS LIKE 'ris%' WHERE n > 0 RETURN JSON_ARRAY(_pattern) INTO WEBHOOK (url = 'http://127.0.0.1:1/key');
ALTER SINK hook PAUSE;
CREATE PATTERN risen AS EVENT rises;
