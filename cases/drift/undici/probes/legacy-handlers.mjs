import assert from "node:assert/strict";
import { Client } from "undici";

export default async function (ctx) {
  let status;
  await new Promise((onComplete, onError) => {
    const onHeaders = (code) => void (status = code);
    const handler = { onConnect() {}, onHeaders, onData() {}, onComplete, onError };
    new Client(ctx.baseUrl).dispatch({ method: "GET", path: "/status/201" }, handler);
  });
  assert.equal(status, 201);
}
