CREATE PATTERN alert_service_down FROM NOW COMMENT 'A service has failed, and has not started since' AS
EVENT logs
WHERE program = 'systemd' AND unit IS NOT NULL AND (message LIKE 'Started %' OR message LIKE '%: Failed with result%')
PARTITION BY host, unit
WHEN message NOT LIKE 'Started %'
WITH RESOLVED
RETURN host, unit, message AS summary;
