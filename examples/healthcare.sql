-- Doses recorded on a ward. The limit below is for illustration, not clinical use.
CREATE DATABASE healthcare;
USE healthcare;

CREATE STREAM doses (ts DATETIME, patient INT, drug VARCHAR(32), mg INT) TIME ts KEY patient;

-- Doses of one drug that add up to more than 4000 mg within a day. One alert a day is enough.
CREATE PATTERN overdose AS
EVENT SEQ(doses+ dose[])
WHERE [patient, drug = 'paracetamol'] AND SUM(dose[].mg) > 4000
WITHIN 24 HOURS
STRATEGY skip_till_next_match
SUPPRESS FOR 24 HOURS
RETURN dose[1].patient, dose.LEN AS doses, SUM(dose[].mg) AS total_mg;

INSERT INTO doses VALUES
  ('2025-03-01 06:00:00', 1, 'paracetamol', 1000), ('2025-03-01 06:00:00', 2, 'paracetamol', 1000),
  ('2025-03-01 10:00:00', 1, 'paracetamol', 1000), ('2025-03-01 12:00:00', 2, 'ibuprofen', 400),
  ('2025-03-01 14:00:00', 1, 'paracetamol', 1000), ('2025-03-01 18:00:00', 2, 'paracetamol', 1000),
  ('2025-03-01 18:00:00', 1, 'paracetamol', 1000), ('2025-03-01 22:00:00', 1, 'paracetamol', 500);

SELECT match_start, match_time, patient, doses, total_mg FROM overdose;
