-- A shop whose items carry RFID tags, with readers on the shelves, at the checkout and at the door.
CREATE DATABASE retail;
USE retail;

CREATE STREAM shelf (ts DATETIME, tag VARCHAR(16), shelf_id INT) TIME ts KEY tag;
CREATE STREAM checkout (ts DATETIME, tag VARCHAR(16)) TIME ts KEY tag;
CREATE STREAM door (ts DATETIME, tag VARCHAR(16)) TIME ts KEY tag;

-- Seen on a shelf, then at the door, and not at the checkout in between.
CREATE PATTERN shoplifting AS
EVENT SEQ(shelf seen, !(checkout paid), door gone)
WHERE [tag]
WITHIN 12 HOURS
SUPPRESS FOR 12 HOURS
RETURN seen.tag, seen.shelf_id;

-- Moved to another shelf, and neither bought nor put back within the hour.
CREATE PATTERN misplaced AS
EVENT SEQ(shelf home, shelf elsewhere, !(ANY(checkout, shelf) settled))
WHERE [tag] AND elsewhere.shelf_id != home.shelf_id AND settled.shelf_id = home.shelf_id
WITHIN 1 HOUR
STRATEGY skip_till_next_match
AFTER MATCH SKIP PAST LAST EVENT
RETURN home.tag, home.shelf_id AS belongs_on, elsewhere.shelf_id AS found_on;

-- One transaction, since these streams' rows interleave in time.
BEGIN;
INSERT INTO shelf VALUES
  ('2025-03-01 09:00:00', 'coffee', 1), ('2025-03-01 09:01:00', 'razor', 2), ('2025-03-01 09:02:00', 'candle', 3),
  ('2025-03-01 09:10:00', 'coffee', 4), ('2025-03-01 09:15:00', 'candle', 7);
INSERT INTO checkout VALUES ('2025-03-01 09:20:00', 'coffee');
INSERT INTO door VALUES ('2025-03-01 09:21:00', 'coffee'), ('2025-03-01 09:25:00', 'razor');
COMMIT;

-- An absence is decided only when the clock has passed its deadline.
ADVANCE STREAM shelf TO '2025-03-01 11:00:00';

SELECT match_time, tag, shelf_id FROM shoplifting;
SELECT match_time, tag, belongs_on, found_on FROM misplaced;
