import assert from "node:assert/strict";
import ky from "ky";

export default async function (ctx) {
  const { args } = await ky(`${ctx.baseUrl}/get?page=1`, { searchParams: { sort: "up" } }).json();
  assert.deepEqual(args, { sort: "up" });
}
