COPY (
  SELECT TIMESTAMP '1969-12-31 23:59:59.25' AS ts, DATE '1969-12-31' AS day, TIME '13:45:00.5' AS clock, -1.5::DECIMAL(6,2) AS price,
    -12345678901234567890.12345::DECIMAL(30,5) AS wide, 18446744073709551615::UBIGINT AS big, 2::DOUBLE AS ratio, '007' AS code,
    '\xFF\x00'::BLOB AS raw, '6ba7b810-9dad-11d1-80b4-00c04fd430c8'::UUID AS id, [[1, NULL], [], NULL] AS lists, MAP {1: 'a'} AS pairs,
    {name: 'x', items: [{n: 1}, {n: NULL}]} AS nested, '{"a": 1}'::JSON AS doc
  UNION ALL BY NAME SELECT TIMESTAMP '2024-01-01' AS ts
) TO 'types.parquet';
