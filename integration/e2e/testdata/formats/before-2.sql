CREATE PATTERN climbs AS SELECT * FROM (SELECT *, amount * 2 AS doubled FROM orders WHERE id > 30) MATCH_RECOGNIZE (
  PARTITION BY who MEASURES MATCH_NUMBER() AS n, SUM(doubled) AS total, LAST(wide) AS wide, JSON_ARRAYAGG(extra) AS extras
  PATTERN (a b+) WITHIN 20 SECONDS DEFINE b AS amount > PREV(amount));
