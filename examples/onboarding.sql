-- Row patterns over the steps that new customers take.
CREATE DATABASE onboarding;
USE onboarding;

CREATE STREAM steps (ts DATETIME, customer VARCHAR(16), step VARCHAR(16)) TIME ts KEY customer;

-- An account is ready once its owner has confirmed an address and given a way to pay, in either
-- order. Looking around between the steps does no harm, so the input leaves that out.
CREATE PATTERN ready AS
SELECT * FROM (SELECT * FROM steps WHERE step <> 'browse') MATCH_RECOGNIZE (
  PARTITION BY customer
  MEASURES TIMESTAMPDIFF(MINUTE, signup.ts, LAST(ts)) AS minutes, COUNT(declined.*) AS declines, payment.step AS pays_by
  PATTERN (signup PERMUTE(confirm, declined* (card | bank))) WITHIN 1 DAY
  SUBSET payment = (card, bank)
  DEFINE signup AS step = 'signup', confirm AS step = 'confirm', declined AS step = 'declined',
    card AS step = 'card', bank AS step = 'bank');

INSERT INTO steps VALUES
  ('2025-03-01 10:00:00', 'c1', 'signup'), ('2025-03-01 10:01:00', 'c2', 'signup'),
  ('2025-03-01 10:02:00', 'c1', 'confirm'), ('2025-03-01 10:03:00', 'c2', 'declined'),
  ('2025-03-01 10:04:00', 'c1', 'browse'), ('2025-03-01 10:05:00', 'c2', 'declined'),
  ('2025-03-01 10:06:00', 'c1', 'card'), ('2025-03-01 10:20:00', 'c2', 'bank'),
  ('2025-03-01 11:30:00', 'c2', 'confirm');

SELECT match_time, customer, minutes, declines, pays_by FROM ready;

-- The same clause in a plain SELECT: visits, which end at a pause of over 30 minutes.
SELECT * FROM steps MATCH_RECOGNIZE (
  PARTITION BY customer
  MEASURES MATCH_NUMBER() AS visit, COUNT(*) AS steps
  PATTERN (opening further*)
  DEFINE further AS ts <= PREV(ts) + INTERVAL 30 MINUTE)
ORDER BY customer, visit;
