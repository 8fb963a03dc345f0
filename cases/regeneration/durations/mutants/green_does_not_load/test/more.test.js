const { test } = require("node:test");
const { missing } = require("../lib/missing");

test("what is not there", () => missing());
