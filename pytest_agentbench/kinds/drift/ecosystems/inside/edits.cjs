// Loads edited sources in place of the installed files, which stay as they are.
const { readFileSync } = require("node:fs");
const { registerHooks } = require("node:module");
const { fileURLToPath } = require("node:url");

const file = process.env.AGENTBENCH_EDITS;
const sources = new Map(Object.entries(file ? JSON.parse(readFileSync(file, "utf8")) : {}));

if (sources.size > 0) {
  registerHooks({
    load(url, context, next) {
      const loaded = next(url, context);
      const source = url.startsWith("file:") ? sources.get(fileURLToPath(url)) : undefined;
      return source === undefined ? loaded : { ...loaded, source };
    },
  });
}
