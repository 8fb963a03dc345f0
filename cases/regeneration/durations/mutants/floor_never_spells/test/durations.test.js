const assert = require("node:assert/strict");
const { it } = require("node:test");
const { parse } = require("..");

it("reads an hour", () => assert.equal(parse("1h"), 3600));
