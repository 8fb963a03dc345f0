const assert = require("node:assert");
const { test } = require("node:test");
const durations = require("..");

test("parse", () => {
  const seconds = durations.parse("2h 5m");
  assert.ok(seconds > 7200);
  assert.equal(durations.parse("10s"), 10);
});

test("parse complains", () => {
  assert.throws(() => durations.parse("soon"), /cannot read|invalid/);
});

test("plural", () => {
  assert.equal(durations._plural(1, "day"), "1 day");
  assert.equal(durations._plural(3, "day"), "3 days");
});

test("spell", (t) => {
  const floor = t.mock.method(Math, "floor");
  const words = durations.spell(7500);
  assert.ok(words.includes("hours"));
  assert.equal(floor.mock.callCount(), 2);
});

test("spell complains", () => {
  assert.throws(() => durations.spell(-4), /whole number/);
});
