// Runs a program: `node start.mjs PROGRAM`, with ctx as JSON on stdin.
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { inspect } from "node:util";

// The program sees the arguments of a script that was started by itself.
process.argv.splice(1, 2, resolve(process.argv[2]));
globalThis.ctx = JSON.parse(readFileSync(0, "utf8"));

try {
  const program = await import(pathToFileURL(process.argv[1]));
  // One that exports nothing is a script, and ends when it has nothing left to do.
  if (Object.keys(program).length > 0) {
    if (typeof program.default !== "function") throw "The program's default export is no function.";
    await program.default(globalThis.ctx);
    await leave();
  }
} catch (error) {
  console.error(inspect(error, { depth: 1, maxStringLength: 500, maxArrayLength: 20 }));
  process.exitCode = 1;
  await leave();
}

// A pool or a server that was left open must not turn the result into a timeout.
async function leave() {
  await new Promise(setImmediate);
  for (const stream of [process.stdout, process.stderr]) {
    await new Promise((flushed) => stream.write("", flushed));
  }
  process.exit();
}
