-- Login attempts, and two kinds of attack on them.
CREATE DATABASE logins;
USE logins;

CREATE STREAM attempts (ts DATETIME, account VARCHAR(32), ip VARCHAR(45), ok BOOLEAN) TIME ts KEY account;

-- Three or more failures in a row on one account, and then a success.
CREATE PATTERN guessed AS
EVENT SEQ(attempts{3,} failed[], attempts success)
WHERE [account] AND NOT failed[i].ok AND success.ok
WITHIN 5 MINUTES
STRATEGY partition_contiguity
AFTER MATCH SKIP PAST LAST EVENT
RETURN success.account, success.ip, failed.LEN AS failures;

-- One address that fails on many accounts.
CREATE PATTERN spraying AS
EVENT attempts WHERE NOT ok PARTITION BY ip
WHEN COUNT_DISTINCT_DURING(account, 10 MINUTES) >= 3
EXPIRE AFTER 10 MINUTES
RETURN ip;

-- A pattern over patterns: an address that sprayed, and then got in.
CREATE PATTERN breach AS
EVENT SEQ(spraying s, guessed g)
WHERE [ip]
WITHIN 1 HOUR
RETURN g.account, g.ip;

INSERT INTO attempts VALUES
  ('2025-03-01 08:00:00', 'sales', '192.0.2.10', FALSE), ('2025-03-01 08:00:09', 'sales', '192.0.2.10', TRUE),
  ('2025-03-01 08:01:00', 'backup', '203.0.113.7', FALSE), ('2025-03-01 08:01:01', 'support', '203.0.113.7', FALSE),
  ('2025-03-01 08:01:02', 'admin', '203.0.113.7', FALSE), ('2025-03-01 08:01:03', 'admin', '203.0.113.7', FALSE),
  ('2025-03-01 08:01:04', 'admin', '203.0.113.7', FALSE), ('2025-03-01 08:01:05', 'admin', '203.0.113.7', FALSE),
  ('2025-03-01 08:01:06', 'admin', '203.0.113.7', TRUE);

SELECT match_time, account, ip, failures FROM guessed;
SELECT match_time, ip FROM spraying;
SELECT match_time, account, ip FROM breach;
