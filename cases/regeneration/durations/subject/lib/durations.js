"use strict";

const UNITS = [
  ["day", 86400],
  ["hour", 3600],
  ["minute", 60],
  ["second", 1],
];

class DurationError extends Error {
  constructor(piece) {
    super(`cannot read ${piece} as a duration`);
    this.piece = piece;
  }
}

function _plural(count, unit) {
  return count === 1 ? `1 ${unit}` : `${count} ${unit}s`;
}

/** Reads a text such as "1h 30m", and returns its seconds. */
function parse(text) {
  let seconds = 0;
  for (const piece of text.trim().split(/\s+/)) {
    const match = /^(\d+)([dhms])$/.exec(piece);
    if (!match) {
      throw new DurationError(piece);
    }
    seconds += Number(match[1]) * UNITS.find(([unit]) => unit[0] === match[2])[1];
  }
  return seconds;
}

/** Says seconds in words, in no more than `most` units. What is left over is dropped. */
function spell(seconds, { most = UNITS.length } = {}) {
  if (!Number.isInteger(seconds) || seconds < 0) {
    throw new RangeError("seconds must be a whole number, and not negative");
  }
  const parts = [];
  for (const [unit, size] of UNITS) {
    if (seconds >= size && parts.length < most) {
      parts.push(_plural(Math.floor(seconds / size), unit));
    }
    seconds %= size;
  }
  return parts.join(", ") || "no time at all";
}

module.exports = { DurationError, parse, spell, _plural };
