CREATE PATTERN alert_ssh_guessing FROM NOW COMMENT 'Five failed passwords from one address within a minute' AS
EVENT logs
WHERE program = 'sshd' AND message LIKE 'Failed password%'
  AND NOT EXISTS (SELECT 1 FROM scanners s WHERE CIDR_MATCH(address, s.network))
PARTITION BY address
WHEN TRUE AT LEAST 5 TIMES DURING LAST 1 MINUTE
EXPIRE AFTER 1 HOUR
WITH RESOLVED
RETURN address, CONCAT(address, ' is guessing passwords on ', host) AS summary;
