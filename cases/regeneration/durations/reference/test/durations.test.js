const assert = require("node:assert/strict");
const { describe, it } = require("node:test");
const { DurationError, parse, spell } = require("..");

describe("parse", () => {
  for (const [text, seconds] of [["0s", 0], ["1d", 86400], [" 1h  1m 1s ", 3661]]) {
    it(`reads "${text}"`, () => assert.equal(parse(text), seconds));
  }
  it("names the piece that it can't read", () => {
    assert.throws(() => parse("1h 5x"), DurationError);
    assert.throws(() => parse("1h 5x"), { piece: "5x" });
  });
});

describe("spell", () => {
  it("uses each unit from its size on", () => {
    assert.equal(spell(3599), "59 minutes, 59 seconds");
    assert.equal(spell(90061), "1 day, 1 hour, 1 minute, 1 second");
  });
  it("has words for nothing", () => assert.equal(spell(0), "no time at all"));
  it("drops what is past the most units", () => {
    assert.equal(spell(176461, { most: 2 }), "2 days, 1 hour");
  });
  for (const seconds of [-1, 0.5]) {
    it(`refuses ${seconds}`, () => assert.throws(() => spell(seconds), RangeError));
  }
});
