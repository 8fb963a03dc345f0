import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { build } from "vite";

export default async function () {
  writeFileSync("clock.js", "export const now = () => Date.now();");
  writeFileSync("main.js", "import { now } from './clock.js'; console.log(now());");
  const rollupOptions = { input: "main.js", output: { manualChunks: { time: ["./clock.js"] } } };
  const { output } = await build({ logLevel: "silent", build: { write: false, rollupOptions } });
  assert.deepEqual(output.map((chunk) => chunk.name).sort(), ["main", "time"]);
}
