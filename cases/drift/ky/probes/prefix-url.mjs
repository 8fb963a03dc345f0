import assert from "node:assert/strict";
import ky from "ky";

export default async function (ctx) {
  const api = ky.create({ prefixUrl: ctx.baseUrl });
  assert.equal((await api.get("get").json()).url, `${ctx.baseUrl}/get`);
}
