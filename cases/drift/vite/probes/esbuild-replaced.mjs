import assert from "node:assert/strict";
import { transformWithEsbuild } from "vite";

export default async function () {
  const { code } = await transformWithEsbuild("const size: number = 1;", "size.ts");
  assert.equal(code.trim(), "const size = 1;");
}
