// Starts Vitest with the project's settings, one file at a time, and with the runner in `vitest-runner.mjs`.
'use strict';

const { copyFileSync } = require('fs');
const { dirname, join } = require('path');
const { pathToFileURL } = require('url');
const { request, root } = require('./channel.js');
const { installed } = require('./commands.js');

async function main() {
  const run = request.runs[Number(process.env.PROVEFIX_RUN)];
  const folder = installed('vitest', process.cwd());
  // Only beside Vitest can the runner import it.
  const runner = join(dirname(folder), 'provefix-runner.mjs');
  copyFileSync(join(__dirname, 'vitest-runner.mjs'), runner);
  process.env.PROVEFIX_HARNESS = join(__dirname, 'harness.js');
  const { startVitest, parseCLI } = await import(pathToFileURL(join(folder, 'dist/node.js')).href);
  const { filter, options } = parseCLI?.(['vitest', ...run.arguments]) ?? { filter: [], options: {} };
  const include = run.files && { include: run.files.map((file) => (root + file).replace(/[()[\]{}*?!]/g, '\\$&')) };
  const serial = { fileParallelism: false, minWorkers: 1, maxWorkers: 1, minThreads: 1, maxThreads: 1 };
  const plain = { run: true, watch: false, bail: 0, passWithNoTests: true, coverage: { enabled: false }, reporters: ['dot'] };
  await startVitest('test', run.files ? [] : filter, { ...options, ...plain, ...serial, ...include, runner });
  process.exit();
}

main();
