import assert from "node:assert/strict";
import { createPool, sql } from "slonik";

export default async function (ctx) {
  const pool = await createPool(ctx.connectionString, { statementTimeout: undefined });
  assert.equal(await pool.oneFirst(sql.unsafe`SHOW statement_timeout`), "0");
  await pool.end();
}
