-- Every pattern whose name begins with alert_ pages, also one that is added later.
CREATE SINK pager FROM PATTERNS LIKE 'alert\_%' INTO WEBHOOK (
  url = '${ALERTMANAGER_URL:-http://127.0.0.1:9093}/api/v2/alerts',
  format = 'alertmanager'
);
