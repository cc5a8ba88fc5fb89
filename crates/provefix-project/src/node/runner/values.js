// Flattens a value into named leaves that can be compared between two trees. It runs no getter and no trap.
'use strict';

const { types } = require('util');

const MOST_LEAVES = 120;
const MOST_DEPTH = 5;
const LONGEST_TEXT = 4000;

function flatten(value) {
  const leaves = Object.create(null);
  const pending = [['', value, 0]];
  for (const [name, item, depth] of pending) {
    const [leaf, parts = []] = split(item);
    leaves[name] = shorten(leaf);
    const room = depth < MOST_DEPTH ? Math.max(MOST_LEAVES - pending.length, 0) : 0;
    pending.push(...parts.slice(0, room).map(([step, part]) => [name + step, part, depth + 1]));
  }
  return leaves;
}

/** @returns {[string, any[][]?]} A value's own leaf and its parts. */
function split(value) {
  if (typeof value === 'string') return [value];
  if (typeof value === 'function' || types.isProxy(value)) return ['<object>'];
  if (value === null || typeof value !== 'object') return [`<${String(value)}>`];
  if (types.isUint8Array(value)) return [`b:${Buffer.from(value).toString('latin1')}`];
  if (types.isDate(value)) return [`<date ${Date.prototype.getTime.call(value)}>`];
  if (types.isRegExp(value)) return [`<${RegExp.prototype.toString.call(value)}>`];
  if (types.isSet(value) || types.isMap(value)) return split([...value]);
  if (Array.isArray(value)) {
    const first = Array.from({ length: Math.min(value.length, MOST_LEAVES) }, (_, index) => index);
    return [`<${value.length} items>`, first.map((index) => [`[${index}]`, value[index]])];
  }
  const keys = Object.keys(value).slice(0, MOST_LEAVES);
  const part = (key) => Object.getOwnPropertyDescriptor(value, key).value;
  if (isPlain(value)) return [`<keys ${[...keys].sort().join(', ')}>`, keys.map((key) => [`[${key}]`, part(key)])];
  // Neither the class nor its private attributes are behaviour that a caller may rely on.
  return ['<object>', keys.filter((key) => !key.startsWith('_')).map((key) => [`.${key}`, part(key)])];
}

/** In whichever realm it was made. */
function isPlain(value) {
  const prototype = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

function shorten(text) {
  if (text.length <= LONGEST_TEXT) return text;
  return `${text.slice(0, LONGEST_TEXT)}…${require('crypto').createHash('sha256').update(text).digest('hex').slice(0, 8)}`;
}

module.exports = { flatten, isPlain };
