-- Freezers that report every five minutes.
CREATE DATABASE sensors;
USE sensors;

-- For live devices add MAX DELAY 1 MINUTE: the clock then follows the wall
-- clock, and silence is noticed even if every sensor falls silent.
CREATE STREAM readings (ts DATETIME, sensor VARCHAR(16), celsius DOUBLE) TIME ts KEY sensor;

CREATE PATTERN silent AS
EVENT readings
WHEN NEVER(TRUE, 12 MINUTES)
RETURN sensor, ts AS last_heard;

-- A door opened for a moment is no alarm; being warm most of the time is.
CREATE PATTERN thawing AS
EVENT readings
WHEN celsius > -15 AT LEAST 75 PERCENT OF THE TIME DURING LAST 20 MINUTES
RETURN sensor, celsius;

INSERT INTO readings VALUES
  ('2025-03-01 02:00:00', 'north', -18.2), ('2025-03-01 02:00:00', 'south', -17.9),
  ('2025-03-01 02:05:00', 'north', -18.1), ('2025-03-01 02:05:00', 'south', -14.5),
  ('2025-03-01 02:10:00', 'south', -13.8), ('2025-03-01 02:15:00', 'south', -12.9),
  ('2025-03-01 02:20:00', 'south', -12.1), ('2025-03-01 02:25:00', 'south', -11.6);

SELECT match_time, sensor, last_heard FROM silent;
SELECT match_time, sensor, celsius FROM thawing;
