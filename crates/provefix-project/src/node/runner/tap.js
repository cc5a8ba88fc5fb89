// The function that tapped tests pass each argument through. It notes inputs, and swaps them on request.
'use strict';

const { mkdirSync, readFileSync, statSync, writeFileSync } = require('fs');
const { dirname, resolve } = require('path');
const { types } = require('util');
const { isPlain } = require('./values.js');

const LARGEST_INPUT = 1 << 20;
const MOST_INPUTS = 60;
const MOST_ITEMS = 64;
const MOST_DEPTH = 4;
// A port, a time or an id, which a test may draw anew in each run.
const DRAWN = /\b(\d{5,}|[0-9a-f]{8,})\b/g;
const CODE = /\.[cm]?[jt]sx?$/;

class Tap {
  constructor(swap) {
    this.swap = swap;
    this.old = swap && Buffer.from(swap.old, 'hex').toString('latin1');
    this.swapped = false;
    // The project has called back into the test, as into a stand-in for a database.
    this.isAnswering = false;
    this.noted = new Map();
    this.drifted = new Map();
  }

  pass(value, depth = 0) {
    if (typeof value === 'string') return this.text(this.file(value));
    if (value === null || typeof value !== 'object' || types.isProxy(value)) return value;
    if (Buffer.isBuffer(value)) return this.data(value, true);
    return depth < MOST_DEPTH && (Array.isArray(value) || isPlain(value)) ? this.container(value, depth) : value;
  }

  /** An untouched container keeps its identity, since the callee may fill it. */
  container(value, depth) {
    const keys = Object.keys(value);
    if (keys.length > MOST_ITEMS || types.isModuleNamespaceObject(value)) return value;
    const parts = keys.map((key) => [key, Object.getOwnPropertyDescriptor(value, key).value]);
    const isList = Array.isArray(value);
    const tapped = parts.map(([key, part]) => [isList ? key : this.text(key), this.pass(part, depth + 1)]);
    if (tapped.every(([key, part], index) => key === parts[index][0] && Object.is(part, parts[index][1]))) return value;
    const copy = Object.setPrototypeOf(isList ? [] : {}, Object.getPrototypeOf(value));
    for (const [key, part] of tapped) {
      Object.defineProperty(copy, key, { value: part, writable: true, enumerable: true, configurable: true });
    }
    return copy;
  }

  text(value) {
    const before = Buffer.from(value);
    const after = this.data(before, false);
    return after === before ? value : after.toString();
  }

  data(bytes, binary) {
    this.note(binary, bytes, null);
    if (!this.swap || this.swap.file || this.old.length !== bytes.length) return bytes;
    const own = bytes.toString('latin1');
    if (own.replace(DRAWN, '') !== this.old.replace(DRAWN, '')) return bytes;
    const drawn = own.match(DRAWN) || [];
    const anew = new Map();
    this.old.match(DRAWN)?.forEach((word, index) => anew.set(word, drawn[index]));
    anew.forEach((now, first) => this.drifted.set(now, first));
    return Buffer.from(this.use().toString('latin1').replace(DRAWN, (word) => anew.get(word) || word), 'latin1');
  }

  use() {
    // Planted only now, since a file that is there beforehand could change what the test sets up.
    for (const [path, text] of this.swapped ? [] : Object.entries(this.swap.plant)) {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, text);
    }
    this.swapped = true;
    return Buffer.from(this.swap.new, 'hex');
  }

  /** A path to a file stands for what the file holds. */
  file(value) {
    if (value.length > 300 || !/^[^\0]+\.\w+$/.test(value) || CODE.test(value)) return value;
    try {
      const [path, status] = [resolve(value), statSync(value, { throwIfNoEntry: false })];
      if (!status?.isFile() || status.size > LARGEST_INPUT) return value;
      this.note(true, readFileSync(path), path);
      if (this.swap?.file !== path) return value;
      writeFileSync(path + this.swap.suffix, this.use());
      return value + this.swap.suffix;
    } catch {
      return value;
    }
  }

  asFirstSeen(text) {
    return this.drifted.size > 0 ? text.replace(DRAWN, (word) => this.drifted.get(word) || word) : text;
  }

  note(binary, bytes, file) {
    if (this.swap || bytes.length === 0 || bytes.length > LARGEST_INPUT || this.noted.size >= MOST_INPUTS) return;
    const data = bytes.toString('hex');
    const key = `${file} ${data}`;
    this.noted.set(key, { binary, data, file, isAnswer: this.isAnswering && this.noted.get(key)?.isAnswer !== false });
  }
}

module.exports = { Tap };
