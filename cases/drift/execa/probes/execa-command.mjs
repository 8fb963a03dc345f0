import assert from "node:assert/strict";
import { execaCommand } from "execa";

export default async function () {
  const { stdout } = await execaCommand("echo two words");
  assert.equal(stdout, "two words");
}
