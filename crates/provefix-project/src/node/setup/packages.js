// Walks the manifests and the installed packages below the current folder.
'use strict';

const fs = require('fs');
const { join } = require('path');
const { read } = require('./managers.js');

const entries = (folder) => (fs.existsSync(folder) ? fs.readdirSync(folder, { withFileTypes: true }) : []);

/** The project's own folders that have a manifest. */
function members(folder = '.') {
  const inner = entries(folder).filter((entry) => entry.isDirectory() && entry.name !== 'node_modules');
  return [...(fs.existsSync(join(folder, 'package.json')) ? [folder] : []), ...inner.flatMap((entry) => members(join(folder, entry.name)))];
}

/** Each package in a `node_modules`, however deep. One that is only a link is not entered. */
function* packagesIn(folder) {
  for (const entry of entries(folder)) {
    const path = join(folder, entry.name);
    if (entry.name === '.pnpm') {
      for (const stored of entries(path).filter((own) => own.isDirectory())) yield* packagesIn(join(path, stored.name, 'node_modules'));
    } else if (entry.name.startsWith('@') && entry.isDirectory()) {
      yield* packagesIn(path);
    } else if (!entry.name.startsWith('.')) {
      yield { path, isLink: entry.isSymbolicLink() };
      if (entry.isDirectory()) yield* packagesIn(join(path, 'node_modules'));
    }
  }
}

const all = () => members().flatMap((member) => [...packagesIn(join(member, 'node_modules'))]);
const manifestOf = (folder) => JSON.parse(read(join(folder, 'package.json')) || '{}');

function installed() {
  const real = all().filter(({ isLink }) => !isLink);
  return real.map(({ path }) => ({ ...manifestOf(path), path })).filter(({ name, version }) => name && version);
}

/** Rewrites a manifest with its own indentation and line ends. */
function edit(folder, change) {
  const [path, manifest] = [join(folder, 'package.json'), manifestOf(folder)];
  const [text, before] = [read(path), JSON.stringify(manifest)];
  change(manifest);
  const written = JSON.stringify(manifest, null, /^[ \t]+/m.exec(text)?.[0] ?? 2) + (text.endsWith('\n') ? '\n' : '');
  if (JSON.stringify(manifest) !== before) fs.writeFileSync(path, text.includes('\r\n') ? written.replaceAll('\n', '\r\n') : written);
}

module.exports = { members, all, installed, manifestOf, edit };
