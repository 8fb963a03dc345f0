import assert from "node:assert/strict";
import { Linter } from "eslint";

export default async function () {
  const linter = new Linter({ configType: "eslintrc" });
  const config = { env: { browser: true }, rules: { "no-undef": "error" } };
  assert.equal(linter.verify("window.open(nowhere);", config).length, 1);
}
