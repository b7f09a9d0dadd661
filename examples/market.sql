-- Quotes, and a dip after a long run above 10.
CREATE DATABASE market;
USE market;

CREATE STREAM quotes (ts DATETIME, symbol VARCHAR(8), bid DECIMAL(8,2), ask DECIMAL(8,2)) TIME ts KEY symbol;

-- Above 10 for half an hour, and then below it, while the ask stayed at 9 or more for three minutes.
CREATE PATTERN dip AS
EVENT quotes
WHEN bid > 10 DURING LAST 30 MINUTES
  AND THEN (bid < 10 ON LAST TICK AND ask < 9 NEVER DURING LAST 3 MINUTES);

INSERT INTO quotes VALUES
  ('2025-03-03 09:00:00', 'AAA', 10.40, 10.45), ('2025-03-03 09:00:00', 'BBB', 9.80, 9.85),
  ('2025-03-03 09:20:00', 'AAA', 10.60, 10.65), ('2025-03-03 09:25:00', 'BBB', 10.10, 10.15),
  ('2025-03-03 09:45:00', 'AAA', 9.70, 9.75), ('2025-03-03 09:45:00', 'BBB', 9.90, 9.95);

SELECT match_start, match_time, symbol, bid FROM dip;

-- The same functions work in plain SQL.
SELECT symbol, ROUND(PERCENT_OF_TIME(bid > 10, 40 MINUTES)) AS percent_above_10
FROM quotes WHERE ts = '2025-03-03 09:45:00' ORDER BY symbol;
