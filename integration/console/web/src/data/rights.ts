import { name, sql, written } from "./sql";

/** Statements that need the same privileges as what the console offers. The server checks them without running them. */
export const to = {
  create: sql`CREATE STREAM ${name("a new name")} (x INT)`,
  connect: sql`SHOW CREATE SOURCE ${name("any name")}`,
  read: (table: string) => sql`SELECT 1 FROM ${name(table)}`,
  send: (stream: string) => sql`INSERT INTO ${name(stream)} () VALUES ()`,
  dropStream: (stream: string) => sql`DROP STREAM ${name(stream)}`,
  explain: (pattern: string) => sql`EXPLAIN BACKTEST ${name(pattern)}`,
  alter: (...pattern: string[]) => sql`ALTER PATTERN ${name(...pattern)} PAUSE`,
  drop: (pattern: string) => sql`DROP PATTERN ${name(pattern)}`,
  replace: (pattern: string, query: string) => sql`CREATE OR REPLACE PATTERN ${name(pattern)} AS ${written(query)}`,
};
