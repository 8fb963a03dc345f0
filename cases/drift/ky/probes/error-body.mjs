import assert from "node:assert/strict";
import ky from "ky";

export default async function (ctx) {
  const error = await ky(`${ctx.baseUrl}/status/418`).catch((caught) => caught);
  assert.match(await error.response.text(), /teapot/);
}
