import { timeText, SECOND } from "./format";
import { list, type Sql, sql } from "./sql";

/** Two hours of logins up to now, with some attacks among them, and a pattern of each kind. */
export function example(): Sql {
  const accounts = ["admin", "backup", "billing", "sales", "support"];
  const start = (BigInt(Date.now()) / 1000n - 7300n) * SECOND;
  const rows: Sql[] = [];
  const attempt = (second: number, account: string, ip: string, ok: boolean) =>
    rows.push(sql`(${timeText(start + BigInt(second) * SECOND)}, ${account}, ${ip}, ${Number(ok)})`);
  for (let n = 0; n < 160; n++) {
    const [second, account] = [n * 45, accounts[n % accounts.length]!];
    if (n % 13 !== 4 && n % 29 !== 7) {
      attempt(second, account, `192.0.2.${10 + (n % accounts.length)}`, n % 11 !== 0);
      continue;
    }
    const failures = 2 + (n % 4);
    for (let i = 0; i <= failures; i++) attempt(second + i * 6 + (i % 2), account, `203.0.113.${n}`, i === failures);
  }
  return sql`
CREATE STREAM logins (ts DATETIME(6), account VARCHAR(32), ip VARCHAR(45), ok BOOLEAN) TIME ts KEY account;
INSERT INTO logins VALUES ${list(rows)};
CREATE PATTERN guessed_password AS
EVENT SEQ(logins{3,} failed[], logins success)
WHERE [account] AND NOT failed[i].ok AND success.ok
WITHIN 2 MINUTES
STRATEGY partition_contiguity
AFTER MATCH SKIP PAST LAST EVENT
RETURN success.account, success.ip, failed.LEN AS failures;
CREATE PATTERN sudden_failures AS
EVENT logins
WHEN ok DURING LAST 5 MINUTES
  AND THEN NOT ok AT LEAST 3 TIMES DURING LAST 1 MINUTE
RETURN account, ip`;
}
