CREATE STREAM logins (account VARCHAR(32), ip VARCHAR(15), ok BOOLEAN) KEY account RETENTION 1 DAY;
CREATE STREAM shelf (item INT, product VARCHAR(32)) KEY item RETENTION 1 DAY;
CREATE STREAM checkout (item INT) KEY item RETENTION 1 DAY;
CREATE STREAM door (item INT) KEY item RETENTION 1 DAY;
CREATE STREAM quotes (symbol VARCHAR(8), bid DECIMAL(8,2), ask DECIMAL(8,2)) KEY symbol RETENTION 1 DAY;
CREATE STREAM readings (sensor VARCHAR(16), celsius DECIMAL(4,1)) KEY sensor RETENTION 1 DAY;

CREATE PATTERN brute_force AS
EVENT SEQ(logins{3,} failed[], logins success)
WHERE [account] AND NOT failed[i].ok AND success.ok
WITHIN 20 SECONDS
STRATEGY partition_contiguity
AFTER MATCH SKIP PAST LAST EVENT
RETURN success.account, success.ip, failed.LEN AS failures;

CREATE PATTERN shoplifting AS
EVENT SEQ(shelf taken, !(checkout paid), door gone)
WHERE [item]
WITHIN 1 MINUTE
RETURN taken.item, taken.product;

CREATE PATTERN price_dip AS
EVENT quotes
WHEN bid > 10 DURING LAST 4 SECONDS
  AND THEN (bid < 10 ON LAST TICK AND ask < 9 NEVER DURING LAST 2 SECONDS);

CREATE PATTERN silent_sensor AS
EVENT readings
WHEN NEVER(TRUE, 3 SECONDS)
RETURN sensor, celsius AS last_reading;
