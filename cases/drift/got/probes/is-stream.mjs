import assert from "node:assert/strict";
import { json } from "node:stream/consumers";
import got from "got";

export default async function (ctx) {
  const stream = got(`${ctx.baseUrl}/get?shape=round`, { isStream: true });
  assert.deepEqual((await json(stream)).args, { shape: "round" });
}
