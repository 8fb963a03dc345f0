import assert from "node:assert/strict";
import got from "got";

export default async function (ctx) {
  const response = await got(`${ctx.baseUrl}/redirect-to?url=/get&status_code=300`);
  assert.equal(response.url, `${ctx.baseUrl}/get`);
}
