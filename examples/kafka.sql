-- Payments come in from one Kafka topic, and alerts go out to another.
-- It needs a broker at localhost:9092 with the topics payments and alerts.
--
--   mysql -h 127.0.0.1 -u root sequent < examples/kafka.sql
--   kcat -b localhost:9092 -t payments -P <<END
--   {"id": 1, "ts": "2025-03-01T09:00:00Z", "card": "4417", "amount": 0.50}
--   {"id": 2, "ts": "2025-03-01T09:02:00Z", "card": "4417", "amount": 899.00}
--   {"id": 3, "ts": "2025-03-01T09:03:00Z", "card": "9020", "amount": 12.00}
--   END
--   kcat -b localhost:9092 -t alerts -C

-- With a primary key, a record that a producer sends twice is stored once.
CREATE STREAM payments (id BIGINT PRIMARY KEY, ts DATETIME(6), card VARCHAR(32), amount DECIMAL(10, 2))
  TIME ts KEY card LATENESS 5 SECONDS;

-- A thief tries a stolen card with a tiny sum, then spends.
CREATE PATTERN card_testing AS
  EVENT SEQ(payments trial, payments spend)
  WHERE [card] AND trial.amount < 1 AND spend.amount > 500
  WITHIN 10 MINUTES
  STRATEGY skip_till_next_match
  RETURN trial.card, spend.amount;

-- The sink comes first, so that it also sends the matches of records already in the topic.
CREATE SINK alerts FROM card_testing
  INTO KAFKA (brokers = 'localhost:9092', topic = 'alerts', key = 'card');

CREATE SOURCE payments INTO payments
  FROM KAFKA (brokers = 'localhost:9092', topic = 'payments');

SHOW SOURCES;
SHOW SINKS;
