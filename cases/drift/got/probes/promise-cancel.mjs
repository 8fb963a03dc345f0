import assert from "node:assert/strict";
import got from "got";

export default async function (ctx) {
  const request = got(`${ctx.baseUrl}/delay/1`);
  request.cancel();
  await assert.rejects(request, { name: "CancelError" });
}
