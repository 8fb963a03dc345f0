import assert from "node:assert/strict";
import { createConnection } from "typeorm";

export default async function (ctx) {
  const connection = await createConnection({ type: "postgres", url: ctx.connectionString });
  assert.deepEqual(await connection.query("SELECT 2 + 3 AS sum"), [{ sum: 5 }]);
  await connection.close();
}
