import assert from "node:assert/strict";
import { Linter } from "eslint";

const quote = {
  create: (context) => ({
    Literal: (node) => context.report({ node, message: context.getSourceCode().getText(node) }),
  }),
};

export default async function () {
  const config = { plugins: { own: { rules: { quote } } }, rules: { "own/quote": "error" } };
  assert.equal(new Linter().verify("let size = 0x10;", config)[0].message, "0x10");
}
