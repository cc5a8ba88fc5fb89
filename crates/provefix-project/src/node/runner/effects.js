// Tells a listener of the files, processes and connections that code asks Node for.
'use strict';

const fs = require('fs');
const { syncBuiltinESMExports } = require('module');
const { basename, dirname, join, resolve } = require('path');
const { fileURLToPath } = require('url');
const { promisify } = require('util');
const { existsSync, realpathSync } = fs;

const ON_FILES = {
  read: ['readFile', 'readdir', 'opendir', 'open', 'createReadStream'],
  write: ['writeFile', 'appendFile', 'mkdir', 'createWriteStream', 'copyFile', 'rename'],
  delete: ['unlink', 'rm', 'rmdir'],
  permissions: ['chmod'],
};
const STARTERS = ['spawn', 'spawnSync', 'exec', 'execSync', 'execFile', 'execFileSync', 'fork'];

function before(owner, name, note) {
  const original = Object.getOwnPropertyDescriptor(owner, name)?.value;
  if (typeof original !== 'function') return;
  const noting = (own) =>
    function (...values) {
      note(...values);
      return own.apply(this, values);
    };
  const properties = Object.getOwnPropertyDescriptors(original);
  if (original[promisify.custom]) Object.assign(properties, { [promisify.custom]: { value: noting(original[promisify.custom]) } });
  owner[name] = Object.defineProperties(noting(original), properties);
}

function real(target) {
  try {
    const path = resolve(target instanceof URL ? fileURLToPath(target) : target);
    return existsSync(path) ? realpathSync(path) : join(realpathSync(dirname(path)), basename(path));
  } catch {
    return null;
  }
}

/** `listener` gets an effect's name, and a function that gives its path. */
function listen(listener) {
  for (const [effect, names] of Object.entries(ON_FILES)) {
    const note = (target) => listener(effect, () => real(target));
    names.forEach((name) => [before(fs, name, note), before(fs, `${name}Sync`, note), before(fs.promises, name, note)]);
  }
  STARTERS.forEach((name) => before(require('child_process'), name, () => listener('process', () => null)));
  before(require('net').Socket.prototype, 'connect', () => listener('network', () => null));
  syncBuiltinESMExports();
}

module.exports = { listen };
