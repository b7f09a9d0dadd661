SELECT * FROM climbs;
SELECT * FROM large;
BACKTEST large;
SELECT * FROM steps;
SELECT * FROM hops;
SELECT * FROM visits;
SELECT * FROM alarms WHERE match_time > '1970-01-01 00:00:50';
