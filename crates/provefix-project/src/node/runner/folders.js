// Gives a watched test the same temporary paths in every run, so that an input with a path in it can be found again.
'use strict';

const fs = require('fs');
const { tmpdir } = require('os');
const { join } = require('path');
const { existsSync, mkdirSync, readdirSync, rmSync } = fs;

const MOST_FOLDERS = 16;
let first = 0;
let shared = [];
let own = null;

function make(prefix) {
  let number = 100000 + first;
  while (existsSync(prefix + number)) number += 1;
  mkdirSync(prefix + number, 0o700);
  (own || shared).push(prefix + number);
  return prefix + number;
}

function fixNames() {
  Object.assign(fs, { mkdtempSync: make });
  Object.assign(fs.promises, { mkdtemp: async (prefix) => make(prefix) });
}

function begin(id) {
  first = [...id].reduce((hash, letter) => (hash * 31 + letter.charCodeAt(0)) % 800000, 0);
  own = [];
}

/** The folders that the test left. Those that it made itself are then removed. */
function end() {
  shared = shared.filter((folder) => existsSync(folder));
  const found = [...own, ...shared].filter((folder) => existsSync(folder));
  for (let index = 0; index < Math.min(found.length, MOST_FOLDERS); index += 1) {
    const inner = readdirSync(found[index], { withFileTypes: true }).filter((entry) => entry.isDirectory());
    found.push(...inner.map((entry) => join(found[index], entry.name)));
  }
  own.forEach((folder) => rmSync(folder, { recursive: true, force: true }));
  [own, first] = [null, 0];
  return [tmpdir(), ...found].slice(0, MOST_FOLDERS);
}

module.exports = { fixNames, begin, end };
