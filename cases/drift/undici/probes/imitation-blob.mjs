import assert from "node:assert/strict";
import { Readable } from "node:stream";
import { request } from "undici";

export default async function (ctx) {
  const body = {
    [Symbol.toStringTag]: "Blob",
    size: 5,
    type: "text/plain",
    stream: () => Readable.from([Buffer.from("hello")]),
  };
  const response = await request(`${ctx.baseUrl}/post`, { method: "POST", body });
  assert.equal((await response.body.json()).data, "hello");
}
