import assert from "node:assert/strict";
import { execa } from "execa";

export default async function () {
  const stdio = ["pipe", "pipe", "pipe", "ipc"];
  const { stdout } = await execa("node", ["-p", "typeof process.send"], { stdio });
  assert.equal(stdout, "function");
}
