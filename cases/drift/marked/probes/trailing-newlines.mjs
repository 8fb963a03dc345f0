import assert from "node:assert/strict";
import { marked } from "marked";

export default async function () {
  const blocks = marked.lexer("# Title\n\nText").map((token) => token.raw);
  assert.deepEqual(blocks, ["# Title\n\n", "Text"]);
}
