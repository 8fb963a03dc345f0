import assert from "node:assert/strict";
import { Linter } from "eslint";

export default async function () {
  const [message] = new Linter().verify("debugger;", { rules: { "no-debugger": "error" } });
  assert.equal(message.nodeType, "DebuggerStatement");
}
