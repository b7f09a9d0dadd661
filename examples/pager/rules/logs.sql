-- One event for each line of syslog. The server stamps it as it arrives.
CREATE STREAM logs (
  host VARCHAR(255) NOT NULL,
  program VARCHAR(255),
  message TEXT NOT NULL,
  address VARCHAR(64) AS (REGEXP_SUBSTR(message, '(?<= from )[0-9a-f.:]{3,64}(?= port )')),
  unit VARCHAR(255) AS (REGEXP_SUBSTR(message, '[\\w@.-]{1,240}\\.service'))
) RETENTION 30 DAYS;

-- Networks that may fail to log in as often as they like. Its rows are data, and are edited with SQL or sequent import.
CREATE TABLE scanners (network VARCHAR(64) PRIMARY KEY);
