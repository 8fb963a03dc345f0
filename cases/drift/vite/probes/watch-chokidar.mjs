import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { setTimeout as pause } from "node:timers/promises";
import { build } from "vite";

export default async function () {
  writeFileSync("quiet.js", "console.log(0);");
  writeFileSync("main.js", "import './quiet.js';");
  const watch = { chokidar: { ignored: ["**/quiet.js"] } };
  const options = { watch, rollupOptions: { input: "main.js" } };
  const watcher = await build({ logLevel: "silent", build: options });
  await new Promise((built) => watcher.on("event", ({ code }) => code === "END" && built()));

  let rebuilt = false;
  watcher.on("event", ({ code }) => (rebuilt ||= code === "START"));
  // More than once, since the watcher may not be listening yet.
  for (let count = 1; count <= 10 && !rebuilt; count++) {
    writeFileSync("quiet.js", `console.log(${count});`);
    await pause(300);
  }
  await watcher.close();
  assert.equal(rebuilt, false);
}
