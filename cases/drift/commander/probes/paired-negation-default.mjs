import assert from "node:assert/strict";
import { Command } from "commander";

export default async function () {
  const program = new Command().option("--no-cache").option("--cache").parse([], { from: "user" });
  assert.equal(program.opts().cache, true);
}
