import assert from "node:assert/strict";
import { Command } from "commander/esm.mjs";

export default async function () {
  const program = new Command().option("--loud").parse(["--loud"], { from: "user" });
  assert.equal(program.opts().loud, true);
}
