// Makes a run's change to the library as it is loaded. The installed files stay as they are.
const { readFileSync } = require("node:fs");
const { registerHooks } = require("node:module");
const { fileURLToPath } = require("node:url");

const file = process.env.AGENTBENCH_CHANGE;
const { sources = {}, unresolved = [] } = file ? JSON.parse(readFileSync(file, "utf8")) : {};

if (Object.keys(sources).length + unresolved.length > 0) {
  registerHooks({
    resolve(specifier, context, next) {
      if (unresolved.includes(specifier)) throw new Error(`Cannot find module '${specifier}'`);
      return next(specifier, context);
    },
    load(url, context, next) {
      const loaded = next(url, context);
      const source = url.startsWith("file:") ? sources[fileURLToPath(url)] : undefined;
      return source === undefined ? loaded : { ...loaded, source };
    },
  });
}
